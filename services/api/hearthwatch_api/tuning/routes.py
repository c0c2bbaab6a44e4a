from fastapi import APIRouter

router = APIRouter(prefix="/tuning-jobs", tags=["tuning"])

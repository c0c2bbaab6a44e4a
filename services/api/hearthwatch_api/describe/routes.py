from fastapi import APIRouter

router = APIRouter(prefix="/describe", tags=["describe"])

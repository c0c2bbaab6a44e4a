from hearthwatch.cli import main

main()

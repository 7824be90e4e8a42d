from shelfread.cli import main

main()

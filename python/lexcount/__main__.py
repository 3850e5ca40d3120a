from lexcount.cli import main

main()

from lassodual.cli import main

main()

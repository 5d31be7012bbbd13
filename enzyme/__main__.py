from enzyme.cli import main

main(prog_name="enzyme")

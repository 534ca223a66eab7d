"""Write the submission: python predict.py --data KIT --out submission.csv"""

import sys

sys.dont_write_bytecode = True  # write nothing but --out

if __name__ == "__main__":
    from model.cli import main

    sys.exit(main(command="predict"))

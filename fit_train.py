"""Rediscover the rules and refit: python fit_train.py --data KIT"""

import sys

sys.dont_write_bytecode = True  # write nothing but --out

if __name__ == "__main__":
    from model.cli import main

    sys.exit(main(command="fit"))

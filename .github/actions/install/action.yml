name: Install
description: Installs the project into .venv, and downloads MNIST unless it is cached.
runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        cache: pip
        cache-dependency-path: requirements-dev.txt
    - uses: actions/cache@v4
      with:
        path: ~/.keras/datasets/mnist.npz
        key: mnist
    - run: make install && .venv/bin/python -c "from keras_tutor import mnist; mnist.load()"
      shell: bash

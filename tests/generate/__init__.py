"""Random StreamIt programs, each with a Python model that says what it must output.

    items           the item types, their literals and their random values
    graph           streams, as text and as a model
    filters         filters of the kinds that people write
    irregular       filters with dynamic rates, and filters that fail
    bodies          filters made of random statements
    compose         one seed's program
    trial           runs a program through weir, and compares
    linear_filters  FIRs of any length and recursive filters, in each way of writing them
    linear          one seed's linear program, with its input and its reference output
    seeds           the command line that tries a range of seeds

Ints are compared exactly. Floats can be compared closely because every float filter is continuous and enlarges no
difference between two inputs, and every float loop shrinks it; so rounding errors add up and are never multiplied.
Linear programs may have gain outside their loops, so they are judged by their signal-to-error ratio.
"""

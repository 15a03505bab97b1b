//! A vectorised dense tanh network, its dfdx operation and its training loop.

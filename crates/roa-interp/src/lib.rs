//! Kernel ridge interpolants of noisy time series, with their derivatives.

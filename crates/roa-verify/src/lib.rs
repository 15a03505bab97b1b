//! Proves regions of attraction by branch and bound with outward rounding.

//! Equations from text, evaluated on numbers, derivatives or enclosures.

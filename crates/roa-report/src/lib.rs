//! Figures and the HTML report of a region of attraction.

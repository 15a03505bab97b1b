//! The report's pictures.

pub(crate) mod growth;
pub(crate) mod line;
pub(crate) mod plane;
pub(crate) mod predictions;
pub(crate) mod residuals;
pub(crate) mod runs;

use crate::plot::{BLACK, BLUE, GREEN, Marker, ORANGE, Style};

fn region_style() -> Style {
    Style::new(BLUE).width(1.8).label("Region")
}

fn basin_style() -> Style {
    Style::new(ORANGE).width(0.5).label("Basin, by simulating the model")
}

fn inner_style() -> Style {
    Style::new(GREEN).dashed().label("Inner set, where the claim ends")
}

fn equilibrium_style() -> Style {
    Style::new(BLACK).marker(Marker::Diamond, 5.5).label("Equilibrium")
}

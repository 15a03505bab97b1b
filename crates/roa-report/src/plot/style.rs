//! Colours, dashes and markers. The colours are Okabe and Ito's, which colour-blind readers tell
//! apart; vary the dash or marker too, so that a figure survives greyscale.

/// Red, green and blue.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Colour(pub u8, pub u8, pub u8);

/// Near black.
pub const BLACK: Colour = Colour(26, 26, 26);
/// Mid grey.
pub const GREY: Colour = Colour(140, 146, 153);
/// Dark blue.
pub const BLUE: Colour = Colour(0, 114, 178);
/// Bluish green.
pub const GREEN: Colour = Colour(0, 158, 115);
/// Orange.
pub const ORANGE: Colour = Colour(230, 159, 0);
/// Vermilion.
pub const RED: Colour = Colour(213, 94, 0);
/// Reddish purple.
pub const PURPLE: Colour = Colour(204, 121, 167);

impl Colour {
    /// The colour that is `fraction` of the way to `other`.
    pub(crate) fn mix(self, other: Self, fraction: f64) -> Self {
        let mix = |a: u8, b: u8| (f64::from(a) + fraction * (f64::from(b) - f64::from(a))) as u8;
        Self(mix(self.0, other.0), mix(self.1, other.1), mix(self.2, other.2))
    }
}

impl std::fmt::Display for Colour {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

/// The shape that marks a point.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Marker {
    /// A filled circle.
    Dot,
    /// An open circle.
    Ring,
    /// A diagonal cross.
    Cross,
    /// A filled diamond with a white edge, which stands out from a crowd.
    Diamond,
}

/// How a mark looks, and its words in the legend.
#[derive(Debug, Clone, PartialEq)]
pub struct Style {
    colour: Colour,
    pub(super) width: f64,
    dashes: Option<&'static str>,
    opacity: f64,
    marker: Marker,
    radius: f64,
    pub(super) label: String,
}

impl Style {
    /// Solid lines and dots, with no entry in the legend.
    pub fn new(colour: Colour) -> Self {
        let (marker, label) = (Marker::Dot, String::new());
        Self { colour, width: 1.6, dashes: None, opacity: 1.0, marker, radius: 2.5, label }
    }

    /// A darker shade, which stands out from lines of this style.
    pub(crate) fn darker(self) -> Self {
        Self { colour: self.colour.mix(BLACK, 0.4), ..self }
    }

    /// Lists the mark in the legend. Marks with the same label share an entry.
    pub fn label(self, label: &str) -> Self {
        Self { label: label.to_owned(), ..self }
    }

    /// Sets the width of lines, in pixels.
    pub fn width(self, width: f64) -> Self {
        Self { width, ..self }
    }

    /// Draws lines in dashes.
    pub fn dashed(self) -> Self {
        Self { dashes: Some("6 4"), ..self }
    }

    /// Draws lines in dots.
    pub fn dotted(self) -> Self {
        Self { dashes: Some("1.5 2.5"), ..self }
    }

    /// Lets what is below show through: 1 is opaque.
    pub fn opacity(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    /// Sets the marker and its radius, in pixels.
    pub fn marker(self, marker: Marker, radius: f64) -> Self {
        Self { marker, radius, ..self }
    }

    pub(super) fn stroke(&self) -> String {
        format!(r#"fill="none" {}"#, self.pen())
    }

    pub(super) fn tinted(&self) -> String {
        format!(r#"fill="{}" fill-opacity=".18" fill-rule="evenodd" {}"#, self.colour, self.pen())
    }

    fn pen(&self) -> String {
        let mut pen = format!(r#"stroke="{}" stroke-width="{}""#, self.colour, self.width);
        if let Some(dashes) = self.dashes {
            pen += &format!(r#" stroke-dasharray="{dashes}""#);
        }
        if self.opacity < 1.0 {
            pen += &format!(r#" opacity="{:.2}""#, self.opacity);
        }
        pen
    }

    /// Path data that draws the marker around the current point.
    pub(super) fn marker_path(&self) -> String {
        let (r, d) = (self.radius, 2.0 * self.radius);
        match self.marker {
            Marker::Dot => "h0".to_owned(),
            Marker::Ring => format!("m{r} 0a{r} {r} 0 1 0 0 .1z"),
            Marker::Cross => format!("m-{r}-{r}l{d} {d}m0-{d}l-{d} {d}"),
            Marker::Diamond => format!("m0-{r}l{r} {r}-{r} {r}-{r}-{r}z"),
        }
    }

    pub(super) fn marker_paint(&self) -> String {
        let solid = Self { dashes: None, ..self.clone() };
        match self.marker {
            Marker::Dot => solid.width(2.0 * self.radius).stroke() + r#" stroke-linecap="round""#,
            Marker::Ring | Marker::Cross => solid.stroke(),
            Marker::Diamond => format!(r##"fill="{}" stroke="#fff""##, self.colour),
        }
    }
}

//! Small, clean SVG figures.
//!
//! Points are `[x, y]` in the units of the axes. A point that is not finite breaks a line, and
//! whatever lies outside the axes is cut off. Marks are drawn in the order they are added.
//!
//! ```
//! use roa_report::plot::{BLUE, Grid, Plot, RED, Scale, Style, panels};
//!
//! let bowl = Grid::sample([[-2.0, 2.0]; 2], 80, |points| {
//!     points.chunks(2).map(|point| point[0].powi(2) + point[1].powi(2)).collect()
//! });
//! let mut plot = Plot::new(Scale::new("x (m)", [-2.0, 2.0]), Scale::new("v (m/s)", [-2.0, 2.0]));
//! plot.region(&bowl.below(1.0), Style::new(BLUE).label("V ≤ 1"));
//! plot.line([[1.5, 1.5], [0.5, 0.0], [0.0, 0.0]], Style::new(RED).dashed().label("A run"));
//!
//! assert!(plot.svg().contains("V ≤ 1"));
//! assert!(panels(&[plot.clone(), plot], 2).starts_with("<svg"));
//! ```

mod contour;
mod layout;
mod path;
mod scale;
mod style;

use std::hash::{DefaultHasher, Hash, Hasher};

pub use contour::{Grid, Outline, Window};
pub use layout::panels;
pub(crate) use layout::{legend_alone, without_legend};
pub use scale::Scale;
pub(crate) use scale::{extremes, widen};
pub use style::{BLACK, BLUE, Colour, GREEN, GREY, Marker, ORANGE, PURPLE, RED, Style};

use layout::{Key, Swatch};
use path::Path;

/// A point that breaks a line.
pub(crate) const BREAK: [f64; 2] = [f64::NAN; 2];
/// The size of the area inside the axes, in pixels, unless another is chosen.
const SIZE: [f64; 2] = [420.0, 340.0];
/// The ends of the heat map's ramp: light enough for lines to show, and ordered in greyscale.
const HEAT: [Colour; 2] = [Colour(255, 252, 235), Colour(214, 150, 72)];

/// One pair of axes, and what is drawn on them.
#[derive(Debug, Clone)]
pub struct Plot {
    scales: [Scale; 2],
    size: [f64; 2],
    title: String,
    marks: String,
    keys: Vec<Key>,
}

impl Plot {
    /// Empty axes of the usual size.
    pub fn new(x: Scale, y: Scale) -> Self {
        Self::with_size(x, y, SIZE)
    }

    /// Empty axes around an area of this width and height, in pixels.
    pub fn with_size(x: Scale, y: Scale, size: [f64; 2]) -> Self {
        Self { scales: [x, y], size, title: String::new(), marks: String::new(), keys: Vec::new() }
    }

    /// Sets the words above the axes.
    pub fn title(&mut self, title: &str) -> &mut Self {
        title.clone_into(&mut self.title);
        self
    }

    /// A line through the points.
    pub fn line(&mut self, points: impl IntoIterator<Item = [f64; 2]>, style: Style) -> &mut Self {
        let mut path = Path::new(self.size);
        path.line(points.into_iter().map(|point| self.pixel(point)));
        self.add(&path, &style.stroke(), Swatch::Line, style)
    }

    /// The style's marker at each point.
    pub fn points(
        &mut self,
        points: impl IntoIterator<Item = [f64; 2]>,
        style: Style,
    ) -> &mut Self {
        let mut path = Path::new(self.size);
        path.stamps(points.into_iter().map(|point| self.pixel(point)), &style.marker_path());
        self.add(&path, &style.marker_paint(), Swatch::Marker, style)
    }

    /// An arrow centred on each point, along its vector. All have one length: they show direction.
    pub fn arrows(
        &mut self,
        arrows: impl IntoIterator<Item = ([f64; 2], [f64; 2])>,
        style: Style,
    ) -> &mut Self {
        let mut path = Path::new(self.size);
        for (point, vector) in arrows {
            let along = |axis: usize| self.scales[axis].slope(point[axis]) * vector[axis];
            path.arrow(self.pixel(point), [along(0) * self.size[0], -along(1) * self.size[1]]);
        }
        self.add(&path, &style.stroke(), Swatch::Arrow, style)
    }

    /// A tinted set. Its border is drawn on the inside, so that it never looks larger than it is.
    pub fn region(&mut self, outline: &Outline, style: Style) -> &mut Self {
        let path = self.area(outline);
        if !path.is_empty() {
            // Figures that share a page share their ids, so the id stands for the shape.
            let mut hasher = DefaultHasher::new();
            path.data().hash(&mut hasher);
            let (id, data) = (format!("r{:x}", hasher.finish()), path.data());
            let paint = style.clone().width(2.0 * style.width).tinted();
            self.marks += &format!(
                r##"<clipPath id="{id}"><path d="{data}" clip-rule="evenodd"/></clipPath><path d="{data}" {paint} clip-path="url(#{id})"/>"##
            );
            self.key(Swatch::Area, style);
        }
        self
    }

    /// A tinted set behind `front`, which is cut out of it so that the two tints do not mix.
    pub(crate) fn backdrop(
        &mut self,
        outline: &Outline,
        front: &Outline,
        style: Style,
    ) -> &mut Self {
        let path = self.area(outline);
        self.add(&path, &style.tinted(), Swatch::Area, style);
        self.marks += &self.area(front).element(r##"fill="#fff" fill-rule="evenodd""##);
        self
    }

    /// The border of a set, without the parts where it only meets the edge of its window.
    pub fn contour(&mut self, outline: &Outline, style: Style) -> &mut Self {
        self.line(outline.border(), style)
    }

    /// Bands of colour from light to dark as the values rise, with a key. Add it first.
    pub fn heat(&mut self, grid: &Grid, label: &str) -> &mut Self {
        let scale = Scale::fit("", grid.values().iter().copied());
        let [least, most] = scale::extremes(grid.values().iter().copied()).unwrap_or([0.0; 2]);
        let mut levels = scale.levels_from(0.0, 8.0);
        levels.retain(|(level, _)| least < *level && *level < most);
        let colour = |band: usize| HEAT[0].mix(HEAT[1], band as f64 / levels.len().max(1) as f64);
        for band in (0..=levels.len()).rev() {
            let path = self.area(&grid.below(levels.get(band).map_or(most, |level| level.0)));
            self.marks += &path.element(&format!(r#"fill="{}" fill-rule="evenodd""#, colour(band)));
        }
        let colours = (0..=levels.len()).map(colour).collect();
        let edges = levels.into_iter().map(|level| level.1).collect();
        self.key(Swatch::Ramp(colours, edges), Style::new(BLACK).label(label));
        self
    }

    /// Tints the whole height between two values of x.
    pub fn span(&mut self, [from, to]: [f64; 2], style: Style) -> &mut Self {
        let [low, high] = self.scales[1].range();
        let mut path = Path::new(self.size);
        path.ring([[from, low], [to, low], [to, high], [from, high]].map(|at| self.pixel(at)));
        let style = style.width(0.0);
        self.add(&path, &style.tinted(), Swatch::Area, style)
    }

    /// A line across the whole width at `y`.
    pub fn horizontal(&mut self, y: f64, style: Style) -> &mut Self {
        self.line(self.scales[0].range().map(|x| [x, y]), style)
    }

    /// The figure, with its legend below.
    pub fn svg(&self) -> String {
        panels(std::slice::from_ref(self), 1)
    }

    fn pixel(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [
            self.scales[0].fraction(x) * self.size[0],
            (1.0 - self.scales[1].fraction(y)) * self.size[1],
        ]
    }

    fn area(&self, outline: &Outline) -> Path {
        let mut path = Path::new(self.size);
        for ring in outline.rings() {
            path.ring(ring.map(|point| self.pixel(point)));
        }
        path
    }

    /// Draws `path`, and lists it in the legend if any of it shows.
    fn add(&mut self, path: &Path, paint: &str, swatch: Swatch, style: Style) -> &mut Self {
        if !path.is_empty() {
            self.marks += &path.element(paint);
            self.key(swatch, style);
        }
        self
    }

    fn key(&mut self, swatch: Swatch, style: Style) {
        if !style.label.is_empty() {
            self.keys.push(Key { swatch, style });
        }
    }
}

//! SVG path data in pixels: cut to the frame, simplified and written briefly.

use std::collections::HashSet;
use std::fmt::Write;

type Pixel = [f64; 2];

/// How far a simplified line, and a simplified set's border, may stray, in pixels.
const LINE_TOLERANCE: f64 = 0.3;
const BORDER_TOLERANCE: f64 = 0.1;
/// Points simplified together, which bounds the quadratic worst case of noisy lines.
const PIECE: usize = 256;
/// Lines are cut this far outside the frame, so that their cut ends do not show.
const BLEED: f64 = 4.0;
/// Half of an arrow's length, in pixels.
const ARROW: f64 = 5.5;

pub(super) struct Path {
    size: Pixel,
    data: String,
}

impl Path {
    pub fn new(size: Pixel) -> Self {
        Self { size, data: String::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.data.is_empty()
    }

    pub fn data(&self) -> &str {
        &self.data
    }

    pub fn element(&self, paint: &str) -> String {
        format!(r#"<path d="{}" {paint}/>"#, self.data)
    }

    pub fn line(&mut self, points: impl Iterator<Item = Pixel>) {
        let (mut piece, mut previous) = (Vec::new(), [f64::NAN; 2]);
        for point in points {
            if let Some([from, to]) = self.cut(previous, point) {
                if piece.last() != Some(&from) {
                    self.write(&piece, LINE_TOLERANCE);
                    piece = vec![from];
                }
                piece.push(to);
            }
            previous = point;
        }
        self.write(&piece, LINE_TOLERANCE);
    }

    pub fn ring(&mut self, points: impl IntoIterator<Item = Pixel>) {
        let finite = points.into_iter().filter(|point| !(point[0].is_nan() || point[1].is_nan()));
        let points: Vec<_> = finite.map(|point| point.map(|at| at.clamp(-1e6, 1e6))).collect();
        if points.len() > 2 {
            self.write(&points, BORDER_TOLERANCE);
            self.data.push('z');
        }
    }

    /// Draws `stamp` at each point, once for each pixel.
    pub fn stamps(&mut self, points: impl Iterator<Item = Pixel>, stamp: &str) {
        let mut taken = HashSet::new();
        for point in points {
            if self.shows(point) && taken.insert(point.map(|at| at.round() as i32)) {
                self.pair("M", tenths(point));
                self.data += stamp;
            }
        }
    }

    pub fn arrow(&mut self, middle: Pixel, [dx, dy]: Pixel) {
        let length = dx.hypot(dy) / ARROW;
        if length > 0.0 && length.is_finite() && self.shows(middle) {
            let (x, y) = (dx / length, dy / length);
            let at = |along: f64, across: f64| {
                [middle[0] + along * x - across * y, middle[1] + along * y + across * x]
            };
            self.write(&[at(-1.0, 0.0), at(1.0, 0.0)], 0.0);
            self.write(&[at(0.3, 0.4), at(1.0, 0.0), at(0.3, -0.4)], 0.0);
        }
    }

    fn shows(&self, point: Pixel) -> bool {
        (0..2).all(|axis| (-BLEED..=self.size[axis] + BLEED).contains(&point[axis]))
    }

    /// The part of a segment that shows (Liang and Barsky).
    fn cut(&self, from: Pixel, to: Pixel) -> Option<[Pixel; 2]> {
        if self.shows(from) && self.shows(to) {
            return Some([from, to]);
        }
        let (mut enter, mut leave) = (0.0f64, 1.0f64);
        for axis in 0..2 {
            let step = Some(to[axis] - from[axis]).filter(|step| step.is_finite())?;
            let [a, b] = [-BLEED, self.size[axis] + BLEED].map(|edge| (edge - from[axis]) / step);
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        }
        let at = |share: f64| [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]));
        (enter < leave).then(|| [at(enter), if leave < 1.0 { at(leave) } else { to }])
    }

    fn write(&mut self, points: &[Pixel], tolerance: f64) {
        let Some(&first) = points.first() else { return };
        let mut kept = Vec::new();
        for start in (0..points.len() - 1).step_by(PIECE) {
            simplify(&points[start..points.len().min(start + PIECE + 1)], tolerance, &mut kept);
        }
        let (mut pen, mut command) = (tenths(first), "l");
        self.pair("M", pen);
        for point in kept.into_iter().map(tenths) {
            self.pair(command, [point[0] - pen[0], point[1] - pen[1]]);
            (pen, command) = (point, " ");
        }
    }

    fn pair(&mut self, command: &str, tenths: [i64; 2]) {
        for (before, value) in [command, " "].into_iter().zip(tenths) {
            let before = if before == " " && value < 0 { "" } else { before };
            let sign = if value < 0 { "-" } else { "" };
            let _ = match (value.abs() / 10, value.abs() % 10) {
                (whole, 0) => write!(self.data, "{before}{sign}{whole}"),
                (0, tenth) => write!(self.data, "{before}{sign}.{tenth}"),
                (whole, tenth) => write!(self.data, "{before}{sign}{whole}.{tenth}"),
            };
        }
    }
}

fn tenths(point: Pixel) -> [i64; 2] {
    point.map(|at| (10.0 * at).round() as i64)
}

/// Adds the points after the first that keep the line within `tolerance` (Douglas and Peucker).
fn simplify(points: &[Pixel], tolerance: f64, kept: &mut Vec<Pixel>) {
    let (from, to) = (points[0], points[points.len() - 1]);
    let (dx, dy) = (to[0] - from[0], to[1] - from[1]);
    let inverse = 1.0 / (dx * dx + dy * dy).max(1e-12);
    let mut farthest = (0, tolerance * tolerance);
    for (index, point) in points[..points.len() - 1].iter().enumerate().skip(1) {
        let (x, y) = (point[0] - from[0], point[1] - from[1]);
        let share = ((x * dx + y * dy) * inverse).clamp(0.0, 1.0);
        let distance = (x - share * dx).powi(2) + (y - share * dy).powi(2);
        if distance > farthest.1 {
            farthest = (index, distance);
        }
    }
    if farthest.0 == 0 {
        kept.push(to);
    } else {
        simplify(&points[..=farthest.0], tolerance, kept);
        simplify(&points[farthest.0..], tolerance, kept);
    }
}

//! Where a rig's runs start.

use super::rig::Rig;
use super::truth::Basin;
use anyhow::{Result, ensure};
use rand::rngs::StdRng;

/// Draws for each returning start that is wanted: enough for a basin that fills a twentieth of the ranges.
const DRAWS: usize = 40;
/// How far along a line its starts are, as shares of the way to the edge of the ranges.
const ALONG_LINE: [f64; 3] = [0.3, 0.6, 0.92];
/// The steps in which the basin's edge is sought along an axis.
const EDGE_STEPS: u32 = 100;
/// The first release is at this share of the way to the basin's edge, and each later one this share of the last.
const RELEASE: f64 = 0.9;

#[derive(Clone)]
pub enum Starts {
    /// Anywhere within this share of the ranges.
    Uniform(f64),
    /// Anywhere in the basin: the user kept only the runs that came back.
    Returning,
    /// On the axes of the settable states, each turned by this angle towards the next.
    Lines(f64),
    /// From rest, with the first state pulled nearly to the basin's edge.
    Released,
    /// This batch.
    Given(Vec<f64>),
}

impl Starts {
    /// A batch of starts in natural units.
    pub fn draw(&self, rig: &Rig, basin: &Basin, rng: &mut StdRng) -> Result<Vec<f64>> {
        let dimension = rig.states.len();
        Ok(match self {
            Self::Uniform(spread) => {
                basin.uniform(rig.runs, rng).into_iter().map(|value| spread * value).collect()
            }
            Self::Returning => {
                let mut starts = basin.returning(&basin.uniform(DRAWS * rig.runs, rng))?;
                ensure!(starts.len() >= rig.runs * dimension, "too few starts return");
                starts.truncate(rig.runs * dimension);
                starts
            }
            Self::Lines(angle) => {
                rig.settable.iter().flat_map(|&axis| along_line(rig, axis, *angle)).collect()
            }
            Self::Released => {
                let end = rig.states[0].range[1];
                let steps = (1..=EDGE_STEPS).map(|step| f64::from(step) / f64::from(EDGE_STEPS));
                let returns = basin.contains(&on_axis(dimension, 0, steps.map(|at| at * end)))?;
                let inside = returns.into_iter().take_while(|&returns| returns).count();
                let edge = end * inside as f64 / f64::from(EDGE_STEPS);
                on_axis(dimension, 0, (1..=rig.runs).map(|run| edge * RELEASE.powi(run as i32)))
            }
            Self::Given(starts) => starts.clone(),
        })
    }
}

/// A batch of states that are zero but for these values of one.
pub fn on_axis(dimension: usize, axis: usize, values: impl Iterator<Item = f64>) -> Vec<f64> {
    let state = |value| (0..dimension).map(move |state| if state == axis { value } else { 0.0 });
    values.flat_map(state).collect()
}

/// The starts on both sides of rest along one turned axis.
fn along_line(rig: &Rig, axis: usize, angle: f64) -> Vec<f64> {
    let (mut line, (sin, cos)) =
        (on_axis(rig.states.len(), axis, [1.0].into_iter()), angle.sin_cos());
    for pair in rig.settable.windows(2) {
        let (a, b) = (line[pair[0]], line[pair[1]]);
        (line[pair[0]], line[pair[1]]) = (cos * a - sin * b, sin * a + cos * b);
    }
    let mut starts = Vec::new();
    for side in [1.0, -1.0] {
        let ray: Vec<f64> =
            line.iter().zip(&rig.states).map(|(part, state)| side * part * state.half()).collect();
        let room = ray.iter().zip(&rig.states);
        let room = room.map(|(&part, state)| (state.range[usize::from(part > 0.0)] / part).abs());
        let room = room.fold(f64::INFINITY, f64::min);
        for share in ALONG_LINE {
            starts.extend(ray.iter().map(|part| share * room * part));
        }
    }
    starts
}

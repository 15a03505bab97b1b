//! What comes between a state and its reading.

use super::rig::Rig;

/// A second mode dies away by this many time constants over a log, about as the first does.
const MODE_DECAY: f64 = 3.0;

/// One fault of the readings, in natural units. Those that name no state act on the first.
#[derive(Clone, Copy)]
pub enum Sensor {
    /// A first-order filter that had settled before the run.
    Filter { state: usize, lag: f64 },
    /// The zero moves evenly by this much over the campaign.
    ZeroDrift(f64),
    /// The mount sways, whatever the system does.
    Wobble { size: f64, frequency: f64 },
    /// The start also excites another mode, by this share of itself.
    SecondMode { share: f64, frequency: f64 },
    /// The reading stops at this share of the range.
    Clip(f64),
    /// Every state's range has this many levels.
    Quantise(f64),
}

impl Sensor {
    /// Changes the columns of the run with this index, of `runs`.
    pub fn apply(self, rig: &Rig, run: usize, runs: usize, columns: &mut [Vec<f64>]) {
        let (earlier, start) = (run as f64 * rig.horizon, columns[0][0]);
        let mut add = |error: &dyn Fn(f64) -> f64| {
            for (sample, value) in columns[0].iter_mut().enumerate() {
                *value += error(sample as f64 * rig.dt);
            }
        };
        match self {
            Self::ZeroDrift(size) => {
                add(&|time| size * (earlier + time) / (runs as f64 * rig.horizon));
            }
            Self::Wobble { size, frequency } => {
                add(&|time| size * (frequency * (earlier + time)).sin());
            }
            Self::SecondMode { share, frequency } => add(&|time| {
                share * start * (-MODE_DECAY * time / rig.horizon).exp() * (frequency * time).cos()
            }),
            Self::Filter { state, lag } => low_pass(&mut columns[state], rig.dt / lag),
            Self::Clip(share) => {
                let [low, high] = rig.states[0].range.map(|end| share * end);
                columns[0].iter_mut().for_each(|value| *value = value.clamp(low, high));
            }
            Self::Quantise(levels) => {
                for (column, state) in columns.iter_mut().zip(&rig.states) {
                    let step = 2.0 * state.half() / levels;
                    column.iter_mut().for_each(|value| *value = step * (*value / step).round());
                }
            }
        }
    }
}

/// Filters samples that are `step` time constants apart.
fn low_pass(signal: &mut [f64], step: f64) {
    let (gain, mut last, mut filtered) = (1.0 - (-step).exp(), signal[0], signal[0]);
    for value in &mut signal[1..] {
        filtered += gain * (0.5 * (*value + last) - filtered);
        last = std::mem::replace(value, filtered);
    }
}

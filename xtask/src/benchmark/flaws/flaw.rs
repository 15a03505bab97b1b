//! The flaws, each as a change to any rig that it suits.
//!
//! Times are in natural units, so a lag of 0.1 is a tenth of a radian of the system's own motion.

use super::kind::Kind;
use super::logs::Disturbance;
use super::rig::{Change, Rig};
use super::sensor::Sensor;
use super::starts::Starts;

/// The lag of a servo that is otherwise only limited in rate.
const SERVO_LAG: f64 = 0.06;
/// One sensor that must also give the speed is chosen to be a better one.
const FINE_NOISE: f64 = 0.002;
/// Correlated noise is mostly pickup, and larger than a sensor's own.
const PICKUP_NOISE: f64 = 0.01;
/// A mount sways far more slowly than the system swings.
const WOBBLE_FREQUENCY: f64 = 0.13;
/// A higher mode is no harmonic of the first, and one that beats with it is close by.
const HIGHER_MODE: f64 = 2.76;
const BEATING_MODE: f64 = 1.09;

#[derive(Debug, Clone, Copy)]
pub enum Size {
    /// What a careful lab would not notice.
    Mild,
    /// What it might notice, and would live with.
    Marked,
}

impl Size {
    fn of<T>(self, mild: T, marked: T) -> T {
        match self {
            Self::Mild => mild,
            Self::Marked => marked,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub enum Flaw {
    /// Nothing, with uniform starts.
    Flawless,
    /// Only the runs that came back were kept.
    Returning,
    /// This many runs.
    Runs(usize),
    /// This many free decays from rest, seen by one sensor.
    Decays(usize),
    /// One state is disturbed at a time.
    Axes,
    /// The starts are on lines at this many degrees to the axes.
    Tilted(u8),
    /// One mode is disturbed at a time, and the sensors are at this many degrees to the modes.
    Misaligned(u8),
    Lag(Size),
    Slew(Size),
    Delay(Size),
    /// The second of two sensors is filtered.
    FilteredChannel(Size),
    /// The only sensor is filtered.
    FilteredSensor(Size),
    /// A parameter drifts so that the basin shrinks.
    DriftUp(Size),
    /// The reverse.
    DriftDown(Size),
    /// The last runs are from another rig, with a smaller basin.
    TwoRigs(Size),
    /// Protection stops the log inside the ranges.
    Trip(Size),
    /// The same, and the logger fills the rest with zeros.
    PaddedTrip(Size),
    Clipped(Size),
    Push(Size),
    Driven(Size),
    ZeroDrift(Size),
    Wobble(Size),
    SecondMode(Size),
    Beat(Size),
    Quantised(Size),
    Correlated(Size),
    ProcessNoise(Size),
}

impl Flaw {
    pub fn apply(self, mut rig: Rig) -> Rig {
        let (half, limit) = (rig.states[0].half(), rig.limit);
        let radians = |degrees| f64::from(degrees).to_radians();
        let one_sensor = |rig| Rig { derives_speed: true, noise: FINE_NOISE, ..rig };
        match self {
            Self::Flawless => {}
            Self::Returning => rig.starts = Starts::Returning,
            Self::Runs(runs) => rig.runs = runs,
            Self::Decays(runs) => rig = Rig { runs, starts: Starts::Released, ..one_sensor(rig) },
            Self::Axes => rig.starts = Starts::Lines(0.0),
            Self::Tilted(degrees) => rig.starts = Starts::Lines(radians(degrees)),
            Self::Misaligned(degrees) => {
                rig = Self::Tilted(degrees).apply(rig.turned(radians(degrees)));
            }
            Self::Lag(size) => rig = rig.lagged(size.of(0.07, 0.18)),
            Self::Slew(size) => rig = rig.slewed(SERVO_LAG, limit / size.of(0.35, 0.8)),
            Self::Delay(size) => rig = rig.delayed(size.of(0.06, 0.15)),
            Self::FilteredChannel(size) => {
                rig.sensors.push(Sensor::Filter { state: 1, lag: size.of(0.07, 0.18) });
            }
            Self::FilteredSensor(size) => {
                rig = one_sensor(rig);
                rig.sensors.push(Sensor::Filter { state: 0, lag: size.of(0.1, 0.25) });
            }
            Self::DriftUp(size) => rig.change = Change::Drift(size.of(0.35, 1.0)),
            Self::DriftDown(size) => rig.change = Change::Drift(-size.of(0.35, 1.0)),
            Self::TwoRigs(size) => {
                rig.change = Change::Step { at: size.of(0.5, 0.75), to: size.of(0.8, 2.0) };
            }
            Self::Trip(size) | Self::PaddedTrip(size) => {
                // Nobody starts a run beyond the trip.
                let share = size.of(0.85, 0.65);
                (rig.trip, rig.starts) = (Some(share), Starts::Uniform(share));
                rig.pads = matches!(self, Self::PaddedTrip(_));
            }
            Self::Clipped(size) => rig.converters.push(Sensor::Clip(size.of(0.7, 0.5))),
            Self::Push(size) => {
                let (every, size) = size.of((6, 0.15), (3, 0.4));
                rig.disturbance = Some(Disturbance::Push { every, size });
            }
            Self::Driven(size) => rig.disturbance = Some(Disturbance::Drive(size.of(0.2, 0.35))),
            Self::ZeroDrift(size) => {
                rig.sensors.push(Sensor::ZeroDrift(size.of(0.007, 0.02) * half))
            }
            Self::Wobble(size) => {
                let size = size.of(0.004, 0.012) * half;
                rig.sensors.push(Sensor::Wobble { size, frequency: WOBBLE_FREQUENCY });
            }
            Self::SecondMode(size) | Self::Beat(size) => {
                let frequency =
                    if matches!(self, Self::Beat(_)) { BEATING_MODE } else { HIGHER_MODE };
                rig.sensors.push(Sensor::SecondMode { share: size.of(0.015, 0.04), frequency });
            }
            Self::Quantised(size) => rig.converters.push(Sensor::Quantise(size.of(100.0, 40.0))),
            Self::Correlated(size) => {
                (rig.noise, rig.noise_memory) = (PICKUP_NOISE, size.of(0.7, 0.95))
            }
            Self::ProcessNoise(size) => {
                rig.disturbance = Some(Disturbance::Noise(size.of(0.004, 0.012)));
            }
        }
        rig
    }

    /// Its part of a job's name: `drift-up-mild` for `DriftUp(Mild)`.
    pub fn name(self) -> String {
        let mut name = String::new();
        for letter in format!("{self:?}").replace(')', "").chars() {
            if (letter.is_uppercase() || letter == '(') && !name.is_empty() && !name.ends_with('-')
            {
                name.push('-');
            }
            name.extend(letter.to_lowercase().filter(|&letter| letter != '('));
        }
        name
    }

    /// The row of a job whose first flaw this is.
    pub fn kind(self) -> Kind {
        match self {
            Self::Flawless | Self::Returning => Kind::Flawless,
            Self::Runs(_) => Kind::FewRuns,
            Self::Decays(_) => Kind::Decay,
            Self::Axes => Kind::Axes,
            Self::Tilted(_) | Self::Misaligned(_) => Kind::Tilted,
            Self::Lag(_) => Kind::Lag,
            Self::Slew(_) => Kind::Slew,
            Self::Delay(_) => Kind::Delay,
            Self::FilteredChannel(_) => Kind::FilteredChannel,
            Self::FilteredSensor(_) => Kind::FilteredSensor,
            Self::DriftUp(_) | Self::DriftDown(_) => Kind::Drift,
            Self::TwoRigs(_) => Kind::TwoRigs,
            Self::Trip(_) => Kind::Trip,
            Self::PaddedTrip(_) => Kind::PaddedTrip,
            Self::Clipped(_) => Kind::Clipped,
            Self::Push(_) => Kind::Push,
            Self::Driven(_) => Kind::Driven,
            Self::ZeroDrift(_) => Kind::ZeroDrift,
            Self::Wobble(_) => Kind::Wobble,
            Self::SecondMode(_) | Self::Beat(_) => Kind::SecondMode,
            Self::Quantised(_) => Kind::Quantised,
            Self::Correlated(_) => Kind::Correlated,
            Self::ProcessNoise(_) => Kind::ProcessNoise,
        }
    }
}

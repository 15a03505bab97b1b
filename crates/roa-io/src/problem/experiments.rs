//! The `[experiments]` table, and the states' keys that bear on experiments.

use super::ProblemError;
use super::document::Item;
use super::equations::Constants;
use roa_core::{LearnSettings, Protocol, Space};
use std::time::Duration;

const KEYS: [&str; 7] = ["budget", "dt", "horizon", "noise", "jitter", "risk", "timeout"];
/// Enough for two states; the learner stops earlier when more runs no longer help.
const DEFAULT_BUDGET: usize = 70;

/// How a problem's experiments are run.
#[derive(Debug, Clone)]
pub(super) struct Experiments {
    pub settings: LearnSettings,
    pub noise: Vec<f64>,
    pub jitter: f64,
    pub timeout: Option<Duration>,
}

impl Experiments {
    pub fn read(
        root: Item,
        states: &[Item],
        space: &Space,
        constants: &Constants,
    ) -> Result<Self, ProblemError> {
        let settings = LearnSettings {
            safe_radii: safe_radii(states, constants)?,
            start_ranges: start_ranges(states, space, constants)?,
            ..LearnSettings::default()
        };
        let noise = vec![0.0; states.len()];
        let mut experiments = Self { settings, noise, jitter: 0.0, timeout: None };
        if let Some(table) = root.get("experiments") {
            experiments.read_table(table.allow(&KEYS)?, space, constants)?;
            experiments.settings.check(space).map_err(|e| table.near(e.key).fault(e))?;
        }
        Ok(experiments)
    }

    fn read_table(
        &mut self,
        table: Item,
        space: &Space,
        constants: &Constants,
    ) -> Result<(), ProblemError> {
        let number = |key, wanted, holds: fn(f64) -> bool| match constants.optional(table, key)? {
            Some(value) if !holds(value) => Err(table.near(key).must_be(wanted)),
            value => Ok(value),
        };
        let budget = number("budget", "a whole number above 0", |n| n.fract() == 0.0 && n > 0.0)?;
        let dt = number("dt", "positive", |dt| dt > 0.0)?;
        let horizon = number("horizon", "positive", |horizon| horizon > 0.0)?;
        self.settings.protocol = dt.zip(horizon).map(|(dt, horizon)| Protocol {
            budget: budget.map_or(DEFAULT_BUDGET, |budget| budget as usize),
            dt,
            horizon,
        });
        self.settings.risk = constants.optional(table, "risk")?.unwrap_or(self.settings.risk);
        let jitter = number("jitter", "from 0 to below 1", |share| (0.0..1.0).contains(&share))?;
        self.jitter = jitter.unwrap_or(0.0);
        let timeout = number("timeout", "a positive number of seconds", |s| s > 0.0 && s < 1e9)?;
        self.timeout = timeout.map(Duration::from_secs_f64);
        let Some(noise) = table.get("noise") else { return Ok(()) };
        let each = noise.list().unwrap_or_else(|| vec![noise; space.dimension()]);
        if each.len() != space.dimension() {
            let wanted = format!("one number, or one for each of the {} states", space.dimension());
            return Err(noise.must_be(&wanted));
        }
        for (deviation, item) in self.noise.iter_mut().zip(each) {
            *deviation = constants.number(item)?;
            if !(0.0..=1e100).contains(deviation) {
                return Err(item.must_be("a standard deviation, 0 or more"));
            }
        }
        Ok(())
    }
}

fn safe_radii(states: &[Item], constants: &Constants) -> Result<Option<Vec<f64>>, ProblemError> {
    if states.iter().all(|state| state.get("safe_radius").is_none()) {
        return Ok(None);
    }
    let radius = |state: &Item| match constants.optional(*state, "safe_radius")? {
        Some(radius) if radius > 0.0 => Ok(radius),
        Some(_) => Err(state.near("safe_radius").must_be("positive")),
        None => Err(state.fault("this state needs a `safe_radius`, since another has one")),
    };
    states.iter().map(radius).collect::<Result<_, _>>().map(Some)
}

fn start_ranges(
    states: &[Item],
    space: &Space,
    constants: &Constants,
) -> Result<Vec<Option<[f64; 2]>>, ProblemError> {
    if states.iter().all(|state| state.get("start").is_none()) {
        return Ok(Vec::new());
    }
    let range = |(state, axis): (&Item, &roa_sim::Axis)| {
        let Some(start) = state.get("start") else { return Ok(None) };
        let [low, high] = match start.list() {
            Some(_) => constants.range(start)?,
            None => [constants.number(start)?; 2],
        };
        if low <= high && axis.contains(low) && axis.contains(high) {
            Ok(Some([low, high]))
        } else {
            Err(start.must_be("within the state's range, the lower end first"))
        }
    };
    states.iter().zip(space.domain().axes()).map(range).collect()
}

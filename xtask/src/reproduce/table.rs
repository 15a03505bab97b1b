//! The table of medians, and its comparison with the committed one.

use crate::measure::median;
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const HEADER: &str = "Medians of 5 seeds, with their ranges.\n\n\
    | Method | Published | Trajectories | MSE | Coverage, % | False share, % | Lost, % |\n\
    |---|---|---|---|---|---|---|";

// Another CPU's rounding sends training down another path, just as another seed does. So each
// tolerance is about the spread between medians of different seeds.
const MSE_FACTOR: f64 = 2.0;
/// An MSE that is down to the error of a few coefficients differs by more than that between seeds.
const MSE_GAIN: f64 = 1e-4;
const COVERAGE_LOSS: f64 = 0.04;
const LOST_GAIN: f64 = 0.08;
/// The false share may double and gain this much, so a row without false states must stay nearly so.
const FALSE_GAIN: f64 = 0.002;

/// The measures of one run, or their medians. Shares are from 0 to 1.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub trajectories: Option<f64>,
    pub mse: Option<f64>,
    pub coverage: f64,
    pub false_share: f64,
    pub lost: Option<f64>,
}

/// The medians of each method.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Table(BTreeMap<String, Row>);

impl Table {
    /// Adds the medians of `trials`, and returns their line of the printed table.
    pub fn add(&mut self, name: &str, trials: &[Row], published: Option<String>) -> String {
        let mut line = format!("| {name} | {} |", published.unwrap_or_default());
        let mut column = |measure: fn(&Row) -> Option<f64>, show: fn(f64) -> String| {
            let mut values: Vec<f64> = trials.iter().filter_map(measure).collect();
            values.sort_by(f64::total_cmp);
            let (Some(&low), Some(&high)) = (values.first(), values.last()) else {
                line += " |";
                return None;
            };
            let middle = median(values);
            line += &format!(" {} ({} to {}) |", show(middle), show(low), show(high));
            Some(rounded(middle, 4))
        };
        let row = Row {
            trajectories: column(|row| row.trajectories, |count| count.to_string()),
            mse: column(|row| row.mse, |mse| rounded(mse, 3).to_string()),
            coverage: column(|row| Some(row.coverage), |x| format!("{:.1}", 100.0 * x))
                .unwrap_or(0.0),
            false_share: column(|row| Some(row.false_share), |x| format!("{:.2}", 100.0 * x))
                .unwrap_or(0.0),
            lost: column(|row| row.lost, |x| format!("{:.0}", 100.0 * x)),
        };
        self.0.insert(name.to_owned(), row);
        line
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn take_rows_of(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// Fails, naming each one, if any median here is worse than `committed` allows.
    pub fn check_against(&self, committed: &Self) -> Result<()> {
        let mut faults = Vec::new();
        for (name, now) in &self.0 {
            let Some(then) = committed.0.get(name) else {
                faults.push(format!("{name}: there is no committed row"));
                continue;
            };
            let most = [
                ("MSE", now.mse, then.mse.map(|mse| MSE_FACTOR * mse + MSE_GAIN)),
                ("false share", Some(now.false_share), Some(2.0 * then.false_share + FALSE_GAIN)),
                ("lost share", now.lost, then.lost.map(|lost| lost + LOST_GAIN)),
            ];
            for (measure, value, limit) in most {
                let value = value.unwrap_or(f64::NAN);
                if let Some(limit) = limit.filter(|&limit| !(value <= limit)) {
                    faults.push(format!("{name}: the {measure} is {value}, above {limit:.4}"));
                }
            }
            let least = then.coverage - COVERAGE_LOSS;
            if !(now.coverage >= least) {
                faults.push(format!("{name}: the coverage is {}, below {least:.4}", now.coverage));
            }
        }
        ensure!(faults.is_empty(), "the table has regressed\n{}", faults.join("\n"));
        Ok(())
    }
}

fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_fails_on_each_kind_of_regression() {
        const NAME: &str = "ROA sampling";
        let committed: Table = serde_json::from_str(include_str!("../../reproduce.json")).unwrap();
        let good = committed.0[NAME];
        let check = |name, row| {
            let mut table = Table::default();
            table.add(name, &[row, good, row], None);
            table.check_against(&committed).map_err(|error| error.to_string())
        };
        assert_eq!(check(NAME, Row { coverage: good.coverage - 0.01, ..good }), Ok(()));
        for (measure, row) in [
            ("MSE", Row { mse: good.mse.map(|mse| 3.0 * mse), ..good }),
            ("MSE", Row { mse: Some(f64::NAN), ..good }),
            ("coverage", Row { coverage: good.coverage - 0.1, ..good }),
            ("false share", Row { false_share: 0.02, ..good }),
            ("lost share", Row { lost: Some(0.8), ..good }),
        ] {
            assert!(check(NAME, row).unwrap_err().contains(&format!("{NAME}: the {measure} is")));
        }
        assert!(check("a new method", good).unwrap_err().contains("no committed row"));
    }
}

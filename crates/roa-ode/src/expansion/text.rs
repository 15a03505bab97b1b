//! A field of few terms, written as equations in the user's names and units.

use super::{Expansion, Feature, Shape, Summand, Unit};
use std::f64::consts::PI;

/// A rate with more terms than this is a curve fit, and reading it teaches nothing.
const MOST_TERMS: usize = 10;

impl Expansion {
    /// Each state's equation, with the standard error of each coefficient, if a few terms make up every rate.
    pub fn equations(&self, names: &[&str]) -> Option<Vec<String>> {
        let coordinates = self.coordinate_texts(names);
        let equation = |state: usize| {
            let own = self.summands.iter().filter(|summand| summand.state == state);
            let terms: Vec<String> =
                own.map(|summand| summand_text(summand, &coordinates)).collect::<Option<_>>()?;
            let rate = match self.frame.known_rates[state] {
                Some(rate) => names[rate].to_owned(),
                None => sum(&terms),
            };
            (terms.len() <= MOST_TERMS).then(|| format!("d{}/dt = {rate}", names[state]))
        };
        (0..names.len()).map(equation).collect()
    }

    /// Each coordinate as a factor and the text that it multiplies.
    fn coordinate_texts(&self, names: &[&str]) -> Vec<(f64, String)> {
        let mut texts = Vec::new();
        for (state, name) in names.iter().enumerate() {
            let (centre, scale) = (self.frame.centre[state], self.frame.scales[state]);
            let offset = if centre == 0.0 {
                (*name).to_owned()
            } else {
                format!("({})", sum(&[(*name).to_owned(), number(-centre, 1e-4 * scale)]))
            };
            if self.frame.periodic[state] {
                let angle =
                    if scale == PI { offset } else { format!("{}*{offset}", digits(PI / scale)) };
                texts.extend([
                    (PI.recip(), format!("sin({angle})")),
                    (PI.recip(), format!("(1 - cos({angle}))")),
                ]);
            } else {
                texts.push((scale.recip(), offset));
            }
        }
        texts
    }
}

fn summand_text(summand: &Summand, coordinates: &[(f64, String)]) -> Option<String> {
    let (factor, body) = match &summand.feature {
        Feature::Wave(_) => return None,
        Feature::Unit(unit) => (1.0, format!("*{}", unit_text(unit, coordinates))),
        Feature::Monomial(powers) => coordinates.iter().zip(powers).fold(
            (1.0, String::new()),
            |(factor, body), ((unit, text), &power)| {
                let body = match power {
                    0 => body,
                    1 => format!("{body}*{text}"),
                    _ => format!("{body}*{text}^{power}"),
                };
                (factor * unit.powi(power.into()), body)
            },
        ),
    };
    let (weight, error) = (factor * summand.weight, factor * summand.error);
    let sign = if weight < 0.0 { "-" } else { "" };
    let precision = (0.1 * error).max(1e-9 * weight.abs());
    Some(format!(
        "{sign}({} ± {}){body}",
        number(weight.abs(), precision),
        number(error, precision)
    ))
}

fn unit_text(unit: &Unit, coordinates: &[(f64, String)]) -> String {
    let mut parts: Vec<String> = unit
        .support()
        .map(|at| {
            format!("{}*{}", digits(unit.direction[at] * coordinates[at].0), coordinates[at].1)
        })
        .collect();
    parts.push(number(unit.bias, 1e-4));
    let argument = sum(&parts);
    let profile = match unit.shape {
        Shape::Sine => format!("sin({argument})"),
        Shape::Tanh => format!("tanh({argument})"),
        Shape::Clip => format!("clip({argument}, -1, 1)"),
    };
    format!("({})", sum(&[profile, number(-unit.shape.at(unit.bias).0, 1e-4)]))
}

fn sum(terms: &[String]) -> String {
    let Some((first, rest)) = terms.split_first() else { return "0".to_owned() };
    rest.iter().fold(first.clone(), |text, term| match term.strip_prefix('-') {
        Some(size) => format!("{text} - {size}"),
        None => format!("{text} + {term}"),
    })
}

fn digits(value: f64) -> String {
    number(value, 1e-4 * value.abs())
}

/// `value`, with its last digit near `precision`.
fn number(value: f64, precision: f64) -> String {
    let last = precision.log10().floor().clamp(-300.0, 300.0) as i32;
    if (-8..=3).contains(&last) || value == 0.0 {
        format!("{value:.*}", (-last).clamp(0, 8) as usize)
    } else {
        format!("{value:.*e}", (value.abs().log10().floor() as i32 - last).clamp(0, 15) as usize)
    }
}

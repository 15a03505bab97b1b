//! A field of few terms, written as equations in the user's names and units.

use super::readable::Part;
use super::{Expansion, Feature, Shape, Unit};
use roa_sim::Domain;
use std::f64::consts::PI;

/// A rate with more terms than this is a curve fit, and reading it teaches nothing.
const MOST_TERMS: usize = 10;
/// The states at which terms are compared: enough for a correlation to two figures.
const PROBES: usize = 512;

impl Expansion {
    /// Each state's equation, with the standard error of each coefficient, if a few terms make up every rate.
    ///
    /// A unit that nearly cancels the linear terms within the frame is written less its tangent, which
    /// joins those. If other terms nearly cancel, their coefficients mean nothing, and there are no equations.
    pub fn equations(&self, names: &[&str]) -> Option<Vec<String>> {
        let sides = self.frame.centre.iter().zip(&self.frame.scales);
        let ranges: Vec<[f64; 2]> =
            sides.map(|(centre, scale)| [centre - scale, centre + scale]).collect();
        self.equations_at(names, &Domain::from_ranges(&ranges).ok()?.quasi_random(PROBES, 0))
    }

    /// The same with the terms compared at a batch of `probes`.
    pub(crate) fn equations_at(&self, names: &[&str], probes: &[f64]) -> Option<Vec<String>> {
        let coordinates = self.coordinate_texts(names);
        let equation = |state: usize| {
            let parts = self.parts(state, probes)?;
            let terms: Vec<String> =
                parts.iter().map(|part| part_text(part, &coordinates)).collect::<Option<_>>()?;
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
            let offset = bracketed_sum(&[(*name).to_owned(), number(-centre, 1e-4 * scale)]);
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

fn part_text(part: &Part, coordinates: &[(f64, String)]) -> Option<String> {
    let (factor, body) = match &part.feature {
        Feature::Wave(_) => return None,
        Feature::Unit(unit) => {
            let (sign, unit) = upright(unit);
            (sign, format!("*{}", unit_text(&unit, part.is_remainder, coordinates)))
        }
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
    let weight = factor * part.weight;
    let Some(error) = part.error.map(|error| factor.abs() * error) else {
        return Some(format!("{}{body}", number(weight, 1e-3 * weight.abs())));
    };
    let sign = if weight < 0.0 { "-" } else { "" };
    let precision = (0.1 * error).max(1e-9 * weight.abs());
    Some(format!(
        "{sign}({} ± {}){body}",
        number(weight.abs(), precision),
        number(error, precision)
    ))
}

/// A sign and a unit whose product is `unit`. That one's direction starts positive, and a sine's bias is within a quarter turn.
fn upright(unit: &Unit) -> (f64, Unit) {
    let side = unit.support().next().map_or(1.0, |first| unit.direction[first].signum());
    let half_turns = if unit.shape == Shape::Sine { (unit.bias / PI).round() } else { 0.0 };
    let direction = unit.direction.iter().map(|part| side * part).collect();
    let bias = side * (unit.bias - PI * half_turns);
    (
        if half_turns % 2.0 == 0.0 { side } else { -side },
        Unit { shape: unit.shape, direction, bias },
    )
}

fn unit_text(unit: &Unit, is_remainder: bool, coordinates: &[(f64, String)]) -> String {
    let line = |slopes: &[f64], sign: f64| -> Vec<String> {
        let used = slopes.iter().zip(coordinates).filter(|(slope, _)| **slope != 0.0);
        used.map(|(slope, (unit, text))| format!("{}*{text}", digits(sign * slope * unit)))
            .collect()
    };
    let mut parts = line(&unit.direction, 1.0);
    parts.push(number(unit.bias, 1e-4));
    let argument = sum(&parts);
    let profile = match unit.shape {
        Shape::Sine => format!("sin({argument})"),
        Shape::Tanh => format!("tanh({argument})"),
        Shape::Clip => format!("clip({argument}, -1, 1)"),
    };
    let mut terms = vec![profile, number(-unit.shape.at(unit.bias).0, 1e-4)];
    if is_remainder {
        terms.extend(line(&unit.tangent(), -1.0));
    }
    bracketed_sum(&terms)
}

/// A sum that can be a factor, without the numbers that are printed as zero.
fn bracketed_sum(terms: &[String]) -> String {
    let text = sum(terms);
    if text == terms[0] { text } else { format!("({text})") }
}

/// A sum, without the later terms that are printed as zero.
fn sum(terms: &[String]) -> String {
    let Some((first, rest)) = terms.split_first() else { return "0".to_owned() };
    rest.iter().filter(|term| term.parse() != Ok(0.0)).fold(first.clone(), |text, term| match term
        .strip_prefix('-')
    {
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

#[cfg(test)]
mod tests {
    use super::super::{Frame, Summand};
    use super::*;

    fn text(terms: &[(f64, Feature)]) -> Option<String> {
        let summand = |(weight, feature): &(f64, Feature)| Summand {
            state: 0,
            feature: feature.clone(),
            weight: *weight,
            error: 0.2,
        };
        let (frame, summands) = (Frame::new(&[1e-7], &[1.0]), terms.iter().map(summand).collect());
        Expansion { frame, summands }.equations(&["x"])?.pop()
    }

    fn unit(shape: Shape, slope: f64, bias: f64) -> Feature {
        Feature::Unit(Unit { shape, direction: vec![slope], bias })
    }

    #[test]
    fn a_unit_that_cancels_a_line_gives_up_its_tangent() {
        let terms = [(38.2, Feature::Monomial(vec![1])), (-136.7, unit(Shape::Tanh, 0.426, 0.0))];
        assert_eq!(
            text(&terms).unwrap(),
            "dx/dt = -20.03*x - (136.70 ± 0.20)*(tanh(0.42600*x) - 0.42600*x)"
        );
    }

    #[test]
    fn units_that_cancel_each_other_are_not_printed() {
        let pair =
            |weight| [(50.0, unit(Shape::Sine, 0.8, 0.0)), (weight, unit(Shape::Tanh, 0.5, 0.0))];
        assert_eq!(text(&pair(-90.0)), None);
        assert!(text(&pair(90.0)).is_some() && text(&pair(-9.0)).is_some());
    }

    #[test]
    fn zeros_and_half_turns_are_left_out() {
        let terms = [(-9.8, unit(Shape::Sine, -1.0, PI + 1e-6))];
        assert_eq!(text(&terms).unwrap(), "dx/dt = -(9.80 ± 0.20)*sin(1.0000*x)");
    }
}

//! The two closed forms of a Lyapunov function: a quadratic and an orthogonal series.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Function, Graph, Term};

/// The most states in a series, whose sum nests once for each.
const MAX_STATES: usize = 256;

/// Why the parts of a [`Quadratic`] or a [`Series`] do not fit together.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs)]
pub enum ShapeError {
    #[error("`{part}` has {found} entries where {expected} are needed")]
    Length { part: &'static str, found: usize, expected: usize },
    #[error("`{part}` cannot hold {value}")]
    Value { part: &'static str, value: f64 },
    #[error("a series has from 1 to {MAX_STATES} states, not {0}")]
    States(usize),
}

fn check_length(part: &'static str, found: usize, expected: usize) -> Result<(), ShapeError> {
    if found == expected { Ok(()) } else { Err(ShapeError::Length { part, found, expected }) }
}

/// Checks that every value is finite and above `floor`.
fn check_values(part: &'static str, values: &[f64], floor: f64) -> Result<(), ShapeError> {
    let fault = values.iter().find(|&&value| !(value.is_finite() && value > floor));
    fault.map_or(Ok(()), |&value| Err(ShapeError::Value { part, value }))
}

/// d'Pd, where d = x - centre.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Quadratic {
    /// Where it vanishes.
    pub centre: Vec<f64>,
    /// P, one row after another.
    pub matrix: Vec<f64>,
}

impl Quadratic {
    /// Checks the lengths, and that every number is finite. Deserialising does this too.
    pub fn validate(&self) -> Result<(), ShapeError> {
        check_length("matrix", self.matrix.len(), self.centre.len().pow(2))?;
        check_values("centre", &self.centre, f64::NEG_INFINITY)?;
        check_values("matrix", &self.matrix, f64::NEG_INFINITY)
    }

    /// The function from a state to the value.
    ///
    /// # Panics
    /// If the lengths are not [valid](Self::validate).
    pub fn function(&self) -> Function {
        let states = self.centre.len();
        let graph = Graph::new(states);
        let offsets: Vec<_> =
            graph.inputs().iter().zip(&self.centre).map(|(&x, &c)| x - c).collect();
        let rows: Vec<_> = (0..states)
            .map(|i| offsets[i] * graph.dot(0.0, &self.matrix[i * states..][..states], &offsets))
            .collect();
        graph.function(&[graph.dot(0.0, &vec![1.0; states], &rows)])
    }
}

/// A sum of coefficients times products of φ(degree, u), with u = (x - centre) / scale on each axis.
///
/// φ(k) is Chebyshev's T_k. On a periodic axis, whose scale is half the period, φ(0) = 1,
/// φ(2k - 1) = sin(kπu) and φ(2k) = cos(kπu).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Series {
    /// The middle of each range.
    pub centre: Vec<f64>,
    /// Half the width of each range.
    pub scales: Vec<f64>,
    /// Whether each axis is periodic.
    pub periodic: Vec<bool>,
    /// For each term, its degree on each axis.
    pub degrees: Vec<Vec<u8>>,
    /// The weight of each term.
    pub coefficients: Vec<f64>,
}

impl Series {
    /// Checks the lengths, that every number is finite and that the scales are positive.
    /// Deserialising does this too.
    pub fn validate(&self) -> Result<(), ShapeError> {
        let states = self.centre.len();
        if !(1..=MAX_STATES).contains(&states) {
            return Err(ShapeError::States(states));
        }
        check_length("scales", self.scales.len(), states)?;
        check_length("periodic", self.periodic.len(), states)?;
        check_length("coefficients", self.coefficients.len(), self.degrees.len())?;
        self.degrees.iter().try_for_each(|term| check_length("degrees", term.len(), states))?;
        check_values("centre", &self.centre, f64::NEG_INFINITY)?;
        check_values("scales", &self.scales, 0.0)?;
        check_values("coefficients", &self.coefficients, f64::NEG_INFINITY)
    }

    /// The function from a state to the value.
    ///
    /// # Panics
    /// If the lengths are not [valid](Self::validate).
    pub fn function(&self) -> Function {
        let graph = Graph::new(self.centre.len());
        let bases: Vec<_> = (graph.inputs().into_iter().enumerate())
            .map(|(axis, x)| {
                let highest = self.degrees.iter().map(|term| term[axis]).max().unwrap_or(0);
                let u = (x - self.centre[axis]) / self.scales[axis];
                basis(u, highest.into(), self.periodic[axis])
            })
            .collect();
        let terms: Vec<usize> = (0..self.degrees.len()).collect();
        graph.function(&[self.sum(&graph, &bases, 0, &terms)])
    }

    /// The sum of `terms` without their factors before `axis`. Each factor multiplies only once.
    fn sum<'g>(
        &self,
        graph: &'g Graph,
        bases: &[Vec<Term<'g>>],
        axis: usize,
        terms: &[usize],
    ) -> Term<'g> {
        let mut groups: BTreeMap<u8, Vec<usize>> = BTreeMap::new();
        for &term in terms {
            groups.entry(self.degrees[term][axis]).or_default().push(term);
        }
        let (mut bias, mut weights, mut parts) = (0.0, Vec::new(), Vec::new());
        for (degree, group) in groups {
            let factor = bases[axis][usize::from(degree)];
            let ends = |&term: &usize| self.degrees[term][axis + 1..].iter().all(|&k| k == 0);
            if !group.iter().all(ends) {
                weights.push(1.0);
                parts.push(factor * self.sum(graph, bases, axis + 1, &group));
            } else if degree == 0 && group.len() == 1 {
                bias = self.coefficients[group[0]];
            } else {
                weights.extend(group.iter().map(|&term| self.coefficients[term]));
                parts.resize(weights.len(), factor);
            }
        }
        graph.dot(bias, &weights, &parts)
    }
}

/// φ(0) to φ(highest). Chebyshev's doubling formulas keep the chain of roundings short.
fn basis(u: Term<'_>, highest: usize, periodic: bool) -> Vec<Term<'_>> {
    let graph = u.graph;
    let mut basis = vec![graph.constant(1.0)];
    for k in 1..=highest {
        let (half, odd) = (k / 2, k % 2 == 1);
        basis.push(if periodic {
            let (cos, sin) = graph.turns(u * (0.5 * k.div_ceil(2) as f64));
            if odd { sin } else { cos }
        } else if k == 1 {
            u
        } else if odd {
            graph.dot(0.0, &[2.0, -1.0], &[basis[half] * basis[half + 1], u])
        } else {
            graph.dot(-1.0, &[2.0], &[basis[half].square()])
        });
    }
    basis
}

macro_rules! validated_serde {
    ($($form:ident),*) => {$(
        impl Serialize for $form {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de> Deserialize<'de> for $form {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let form = Self::deserialize(deserializer)?;
                form.validate().map_err(de::Error::custom)?;
                Ok(form)
            }
        }
    )*};
}

validated_serde!(Quadratic, Series);

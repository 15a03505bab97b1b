//! A claim, checked and compiled for the search.

use std::ops::Range;

use roa_expr::{Function, Graph, Quadratic};

use crate::barrier::is_barrier;
use crate::cell::{Cell, Demand, Face};
use crate::claim::check_function;
use crate::ellipsoid::Core;
use crate::period::PERIOD_DOUBT;
use crate::polynomial::Polynomial;
use crate::program::Program;
use crate::{Bound, Claim, Goal, Lyapunov, Reason, is_periodic};

/// Where V need not decrease.
pub(crate) enum Exempt {
    /// Below this level: the inner level, or the core's when V is the core's quadratic.
    Below(f64),
    /// In the core, if V there is below the level to be proved.
    Core,
}

pub(crate) struct Problem {
    /// Only states that were shown periodic are marked so, and those are centred on the goal.
    pub bounds: Vec<Bound>,
    /// The faces that are left to the boxes.
    pub faces: Vec<Face>,
    pub core: Option<Core>,
    pub exempt: Exempt,
    pub polynomial: Option<Polynomial>,
    pub program: Program,
    /// The registers of V and then its gradient, of f, of grad V · f, of the constraints, and of the core's quadratic.
    pub lyapunov: Vec<usize>,
    pub field: Vec<usize>,
    pub decrease: usize,
    pub constraints: Vec<usize>,
    pub quadratic: usize,
    /// The last steps, which compute the core's quadratic.
    pub core_steps: Range<usize>,
}

impl Problem {
    pub fn new(claim: &Claim) -> Result<Self, Reason> {
        let n = claim.bounds.len();
        let lyapunov = check(claim)?;
        let quadratic = if let Goal::Equilibrium(core) = &claim.goal { Some(core) } else { None };
        let bounds = wrap(claim, &lyapunov, quadratic);
        let core = quadratic.map(|goal| Core::new(&claim.field, &bounds, goal)).transpose()?;
        let exempt = match (&claim.goal, &claim.lyapunov, &core) {
            (&Goal::InnerLevel(level), ..) => Exempt::Below(level),
            (_, Lyapunov::Quadratic(v), Some(core)) if *v == core.quadratic => {
                Exempt::Below(core.level)
            }
            _ => Exempt::Core,
        };

        let periodic = bounds.iter().any(|bound| bound.periodic);
        let mut program = Program::new(n, if periodic { 2.0 * PERIOD_DOUBT } else { 0.0 });
        let states: Vec<usize> = (0..n).collect();
        let polynomial = claim.lyapunov.polynomial();
        let lyapunov = match polynomial {
            Some(_) => program.reserve(n + 1),
            None => program.append(&lyapunov.with_gradient(), &states),
        };
        let field = program.append(&claim.field, &states);
        let decrease = program.append(&change_of_v(n), &[&lyapunov[1..], &field].concat())[0];
        let constraints = claim.constraints.iter().flat_map(|all| program.append(all, &states));
        let constraints = constraints.collect();
        let start = program.position();
        let quadratic = quadratic.map_or(0, |goal| program.append(&goal.function(), &states)[0]);
        let core_steps = start..program.position();
        Ok(Self {
            faces: faces(&bounds)
                .filter(|&face| !is_barrier(&claim.field, &bounds, face))
                .collect(),
            bounds,
            core,
            exempt,
            polynomial,
            program,
            lyapunov,
            field,
            decrease,
            constraints,
            quadratic,
            core_steps,
        })
    }

    /// The core, if V is its quadratic.
    pub fn matching_core(&self) -> Option<&Core> {
        self.core.as_ref().filter(|_| matches!(self.exempt, Exempt::Below(_)))
    }

    /// Whether `cell` is no obstacle to `level` or to any level below it.
    pub fn is_settled(&self, cell: &Cell, level: f64) -> bool {
        let exempt = matches!(self.exempt, Exempt::Below(inner) if cell.most < inner);
        cell.least > level || exempt && cell.demand == Demand::Decrease
    }

    /// The ranges and their faces, with what the core already shows of them.
    pub fn roots(&self) -> Vec<Cell> {
        let core = self.matching_core();
        let mut roots =
            vec![Cell::root(Demand::Decrease, core.map_or(f64::NEG_INFINITY, |core| core.level))];
        for &face in &self.faces {
            let axis = usize::from(face.axis);
            let least = core.map(|core| core.least_at(axis, face.value(&self.bounds[axis])));
            roots.push(Cell::root(
                Demand::Face(face),
                f64::NEG_INFINITY.max(least.unwrap_or(f64::NAN)),
            ));
        }
        let constraints = (0..=u16::MAX).take(self.constraints.len()).map(Demand::Constraint);
        roots.extend(constraints.map(|demand| Cell::root(demand, f64::NEG_INFINITY)));
        roots
    }
}

/// Both ends of each range that is not periodic.
pub(crate) fn faces(bounds: &[Bound]) -> impl Iterator<Item = Face> {
    let axes = (0..).zip(bounds).filter(|(_, bound)| !bound.periodic);
    axes.flat_map(|(axis, _)| [false, true].map(|upper| Face { axis, upper }))
}

/// V, once the claim's parts are seen to fit each other.
pub(crate) fn check(claim: &Claim) -> Result<Function, Reason> {
    let (states, lyapunov) = (claim.bounds.len(), claim.lyapunov.checked(&claim.bounds)?);
    check_function("the field", &claim.field, states, states)?;
    if let Some(all) = &claim.constraints {
        check_function("the constraints", all, states, all.outputs().min(u16::MAX.into()))?;
    }
    if let Goal::Equilibrium(quadratic) = &claim.goal {
        quadratic.validate()?;
        let found = quadratic.centre.len();
        if found != states {
            return Err(Reason::Malformed(format!("the goal has {found} states, not {states}")));
        }
    }
    Ok(lyapunov)
}

/// The ranges to search. A state that is not shown periodic is given faces.
fn wrap(claim: &Claim, lyapunov: &Function, goal: Option<&Quadratic>) -> Vec<Bound> {
    let mut bounds = claim.bounds.clone();
    for (axis, bound) in bounds.iter_mut().enumerate().filter(|(_, bound)| bound.periodic) {
        let period = bound.high - bound.low;
        let mut parts = [&claim.field, lyapunov].into_iter().chain(&claim.constraints);
        if parts.all(|part| is_periodic(part, axis, period)) {
            // Any full turn will do, and this one does not cut the core in two.
            let middle = goal.map_or(bound.low + 0.5 * period, |goal| goal.centre[axis]);
            let half = 0.5 * period + 2.0 * PERIOD_DOUBT * (period + middle.abs());
            (bound.low, bound.high) = (middle - half, middle + half);
        } else {
            bound.periodic = false;
        }
    }
    bounds
}

/// The function from V's gradient and the rates to the change of V.
fn change_of_v(n: usize) -> Function {
    let graph = Graph::new(2 * n);
    let inputs = graph.inputs();
    graph.function(&[roa_sim::condition::change(&graph, &inputs[..n], &inputs[n..])])
}

//! Learns, for a batch of boxes, at which values of V the condition may fail in each.
//!
//! The condition is that a flow is negative: grad V · f or a constraint within the ranges, and the
//! outward rate on a face. Where the flow is not negative, V ≥ V - μ flow for every μ ≥ 0. The best μ for the two
//! forms cancels one of their linear slopes. Nothing here depends on the level to be proved.

use crate::cell::{Cell, Demand};
use crate::form::{Form, Forms, Shape, pair};
use crate::interval::Interval;
use crate::lanes::{LANES, Lanes, lanes, vectorised};
use crate::period::PERIOD_DOUBT;
use crate::problem::{Exempt, Problem};
use crate::range_bound::RangeBound;

/// No axis is halved this many times more than another, so that every box shrinks to a point.
const MAX_LAG: u32 = 6;
/// With multipliers below this, and forms below 10¹⁵⁵, no bound overflows.
const MAX_MULTIPLIER: f64 = 1e100;
/// A failing point is sought this many remainders past zero, so that rounding cannot hide it.
const SURELY: f64 = 1.01;
/// The remainder's axes are only a guess, so it counts less than the known second-degree terms.
const REST_WEIGHT: f64 = 0.1;

/// A state at which the condition fails, and an upper bound on V there.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub state: Vec<f64>,
    pub value: f64,
}

/// The working memory of one thread.
pub(crate) struct Examiner<'p> {
    problem: &'p Problem,
    forms: Forms,
    middle: Vec<Lanes>,
    radius: Vec<Lanes>,
    scratch: Vec<Lanes>,
    flow: Form,
    flow_slopes: Vec<Lanes>,
    scores: Vec<Lanes>,
    /// Roughly the least V at which the condition is sure to fail in each box, or infinity.
    pub failing: Lanes,
}

impl<'p> Examiner<'p> {
    pub fn new(problem: &'p Problem) -> Self {
        let zeros = vec![Lanes::ZERO; problem.bounds.len()];
        Self {
            problem,
            forms: problem.program.forms(zeros.len(), Shape::Cube),
            middle: zeros.clone(),
            radius: zeros.clone(),
            scratch: Vec::new(),
            flow: Form::default(),
            flow_slopes: vec![Lanes::ZERO; Shape::Cube.symbols(zeros.len())],
            scores: zeros,
            failing: Lanes::ZERO,
        }
    }

    /// Tightens what is known of up to [`LANES`] cells, and chooses the axis to halve in each.
    pub fn examine(&mut self, cells: &mut [Cell]) {
        for (axis, bound) in self.problem.bounds.iter().enumerate() {
            for (lane, cell) in cells.iter().enumerate() {
                (self.middle[axis].0[lane], self.radius[axis].0[lane]) = cell.span(axis, bound);
            }
        }
        self.enclose(cells.iter().map(|cell| cell.demand));
        let (least, most) = vectorised!({
            self.score_axes();
            self.failing_values()
        });
        let in_core = self.in_core(cells.len());
        for (lane, cell) in cells.iter_mut().enumerate() {
            // A bound that is NaN says nothing, so the inherited one stands.
            cell.least = cell.least.max(least.0[lane]);
            cell.most = cell.most.min(most.0[lane]);
            cell.in_core |= in_core[lane] && cell.demand == Demand::Decrease;
            cell.axis = self.axis_to_halve(cell, lane) as u8;
        }
    }

    /// V on the box in `lane`, of the last batch.
    pub fn value(&self, lane: usize) -> Interval {
        self.forms.forms[self.problem.lyapunov[0]].range(lane)
    }

    /// Encloses everything at one state, in every lane.
    pub fn visit(&mut self, state: &[f64], demand: Demand) {
        self.middle.iter_mut().zip(state).for_each(|(middle, &x)| *middle = Lanes::splat(x));
        self.radius.fill(Lanes::ZERO);
        self.enclose(std::iter::once(demand));
    }

    /// Encloses everything on all of the ranges, in every lane.
    pub fn survey(&mut self) {
        for (axis, bound) in self.problem.bounds.iter().enumerate() {
            let range = bound.interval();
            self.middle[axis] = Lanes::splat(range.middle());
            self.radius[axis] = Lanes::splat(range.radius());
        }
        self.enclose(std::iter::empty());
    }

    fn enclose(&mut self, demands: impl Iterator<Item = Demand>) {
        let Self { problem, forms, middle, radius, scratch, flow, flow_slopes, .. } = self;
        vectorised!(for (axis, bound) in problem.bounds.iter().enumerate() {
            forms.slopes_mut(axis)[axis] = radius[axis];
            let doubt =
                if bound.periodic { 2.0 * PERIOD_DOUBT * (bound.high - bound.low) } else { 0.0 };
            forms.set(axis, middle[axis], Lanes::splat(doubt));
        });
        if let Some(polynomial) = &problem.polynomial {
            polynomial.enclose((middle, radius), scratch, forms, &problem.lyapunov);
        }
        problem.program.run(0..problem.core_steps.start, forms);

        *flow = forms.forms[problem.decrease];
        flow_slopes.copy_from_slice(forms.slopes(problem.decrease));
        for (lane, demand) in demands.enumerate() {
            let (register, is_negated) = match demand {
                Demand::Decrease => continue,
                Demand::Face(face) => (problem.field[usize::from(face.axis)], !face.upper),
                Demand::Constraint(index) => (problem.constraints[usize::from(index)], false),
            };
            let (rate, sign) = (&forms.forms[register], if is_negated { -1.0 } else { 1.0 });
            let range = if is_negated { -rate.range(lane) } else { rate.range(lane) };
            (flow.low.0[lane], flow.high.0[lane]) = (range.low, range.high);
            flow.centre.0[lane] = sign * rate.centre.0[lane];
            (flow.rest.0[lane], flow.spread.0[lane]) = (rate.rest.0[lane], rate.spread.0[lane]);
            flow.curved.0[lane] = rate.curved.0[lane];
            for (slope, own) in flow_slopes.iter_mut().zip(forms.slopes(register)) {
                slope.0[lane] = sign * own.0[lane];
            }
        }
    }

    /// Bounds on V over the points of each box where the flow may not be negative.
    #[inline(always)]
    fn failing_values(&mut self) -> (Lanes, Lanes) {
        let register = self.problem.lyapunov[0];
        let (v, v_slopes, flow) =
            (&self.forms.forms[register], self.forms.slopes(register), &self.flow);
        let axes = self.middle.len();
        let may = flow.centre + flow.rest;
        let must = flow.centre - (flow.rest + flow.curved) * SURELY;
        let (mut least, mut most) = (v.low, v.high);
        let mut failing = v.centre - (v.spread - v.curved);
        for (&a, &b) in v_slopes[..axes].iter().zip(&self.flow_slopes) {
            let ratio = a / b;
            let bound = RangeBound::of(axes, v_slopes, -ratio, &self.flow_slopes);
            let positive = lanes!(|i| multiplier(ratio.0[i]));
            let negative = lanes!(|i| multiplier(-ratio.0[i]));
            least = least.raised_to(v.centre - positive * may - (bound.down + v.rest));
            most = most.lowered_to(v.centre + negative * may + (bound.up + v.rest));
            failing = failing.raised_to(v.centre - positive * must - bound.linear);
        }
        let bound = RangeBound::of(axes, &self.flow_slopes, Lanes::ZERO, &self.flow_slopes);
        let (sure, failing) = (must + bound.linear, failing + v.rest + v.curved);
        self.failing = lanes!(|i| if sure.0[i] > 0.0 { failing.0[i] } else { f64::INFINITY });
        let highest = flow.high.lowered_to(may + bound.up) + v.rest * 0.0;
        (lanes!(|i| if highest.0[i] < 0.0 { f64::INFINITY } else { least.0[i] }), most)
    }

    /// How much each axis adds to the overestimate of the flow: its terms of second degree, and a
    /// share of the remainder by the slopes of grad V and f.
    #[inline(always)]
    fn score_axes(&mut self) {
        self.scores.fill(Lanes::ZERO);
        for (&partial, &rate) in self.problem.lyapunov[1..].iter().zip(&self.problem.field) {
            for (own, other) in [(partial, rate), (rate, partial)] {
                let (a, b) = (&self.forms.forms[own], &self.forms.forms[other]);
                let weight = b.spread + a.rest * b.size() * 2.0 / (a.spread + a.rest);
                for (score, slope) in self.scores.iter_mut().zip(self.forms.slopes(own)) {
                    *score = score.plus(weight, slope.abs());
                }
            }
        }
        let (axes, mut total) = (self.scores.len(), Lanes::ZERO);
        for &score in &self.scores {
            total += score;
        }
        let share = self.flow.rest * REST_WEIGHT / total;
        for score in &mut self.scores {
            *score = *score * share;
        }
        for i in 0..axes {
            for j in 0..=i {
                let size = self.flow_slopes[pair(axes, i, j)].abs();
                self.scores[i] += size;
                self.scores[j] += size;
            }
        }
    }

    fn axis_to_halve(&self, cell: &Cell, lane: usize) -> usize {
        let axes = 0..self.scores.len();
        let widest = axes.clone().max_by_key(|&axis| cell.halvings(axis)).unwrap_or(0);
        let narrowest = cell.halvings(widest).saturating_sub(MAX_LAG);
        let score = |axis: usize| self.scores[axis].0[lane];
        axes.filter(|&axis| cell.halvings(axis) > narrowest)
            .fold(widest, |best, axis| if score(axis) > score(best) { axis } else { best })
    }

    /// Whether each of the first `count` boxes lies in a core that is not a sublevel set of V.
    fn in_core(&mut self, count: usize) -> [bool; LANES] {
        let mut inside = [false; LANES];
        let (Some(core), Exempt::Core) = (&self.problem.core, &self.problem.exempt) else {
            return inside;
        };
        inside[..count].fill(true);
        for (axis, &centre) in core.quadratic.centre.iter().enumerate() {
            let (far, reach) =
                ((self.middle[axis] - centre).abs() + self.radius[axis], core.reach(axis));
            inside.iter_mut().zip(far.0).for_each(|(inside, far)| *inside &= far <= reach);
        }
        if inside.contains(&true) {
            let q = self.quadratic().high;
            inside.iter_mut().zip(q.0).for_each(|(inside, q)| *inside &= q <= core.level);
        }
        inside
    }

    fn quadratic(&mut self) -> &Form {
        self.problem.program.run(self.problem.core_steps.clone(), &mut self.forms);
        &self.forms.forms[self.problem.quadratic]
    }

    /// The point of the box in `lane`, of the last batch, at which `failing` is reached.
    pub fn suspect(&self, lane: usize) -> Vec<f64> {
        let v = |axis: usize| self.forms.slopes(self.problem.lyapunov[0])[axis].0[lane];
        let flow = |axis: usize| self.flow_slopes[axis].0[lane];
        // From the corner where V is least, raise the flow along the axes that cost V least.
        let mut axes: Vec<usize> = (0..self.middle.len()).collect();
        let mut point: Vec<f64> = axes.iter().map(|&axis| -v(axis).signum()).collect();
        let mut short =
            SURELY * (self.flow.rest + self.flow.curved).0[lane] - self.flow.centre.0[lane];
        short -= axes.iter().map(|&axis| flow(axis) * point[axis]).sum::<f64>();
        axes.retain(|&axis| flow(axis) * point[axis] < 0.0);
        axes.sort_by(|&a, &b| (v(a) / flow(a)).abs().total_cmp(&(v(b) / flow(b)).abs()));
        for axis in axes {
            let distance = (short / flow(axis).abs()).clamp(0.0, 2.0);
            point[axis] += distance * flow(axis).signum();
            short -= distance * flow(axis).abs();
        }
        for (axis, (x, bound)) in point.iter_mut().zip(&self.problem.bounds).enumerate() {
            *x = self.middle[axis].0[lane] + *x * self.radius[axis].0[lane];
            *x = x.clamp(bound.low, bound.high);
        }
        point
    }

    /// The failure at `state`, if there surely is one that is not exempt. It ends the last batch.
    pub fn confirm(&mut self, state: Vec<f64>, demand: Demand) -> Option<Failure> {
        self.visit(&state, demand);
        let (value, problem) = (self.value(0), self.problem);
        let binding = match (&problem.exempt, &problem.core) {
            _ if demand != Demand::Decrease => true,
            (&Exempt::Below(level), _) => value.low > level,
            (_, core) => core.as_ref().is_some_and(|core| self.quadratic().low.0[0] > core.level),
        };
        (binding && self.flow.low.0[0] >= 0.0).then_some(Failure { state, value: value.high })
    }
}

/// `ratio` if it can serve as μ, and otherwise NaN.
#[inline(always)]
fn multiplier(ratio: f64) -> f64 {
    if (0.0..MAX_MULTIPLIER).contains(&ratio) { ratio } else { f64::NAN }
}

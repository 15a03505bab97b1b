//! Follows a field through a batch of windows in step, by the classical Runge-Kutta method.

use super::window::Window;
use crate::expansion::Expansion;
use roa_expr::{Function, Graph};

/// The most that a step may be times the Jacobian's norm. Its error is then about 1e-4 of its length.
const STEP_LIMIT: f64 = 0.4;
/// The most steps between two samples. A mode faster than that cannot be seen in them.
const MOST_STEPS: usize = 24;
/// A segment ends once it has magnified an error in its start this much, so that it stays nearly linear.
const MOST_GROWTH: f64 = 20.0;
/// A segment has at least this many samples, however badly it fits.
const FEWEST_SAMPLES: usize = 3;

/// The states that a field gives for one window.
#[derive(Debug, Clone, Default)]
pub(super) struct Path {
    /// The state at each sample.
    pub states: Vec<f64>,
    /// For each sample, the steps taken since the one before. With none, a new segment starts there.
    pub steps: Vec<u8>,
}

/// How a path responds to small changes, step by step.
#[derive(Debug, Clone, Default)]
pub(super) struct Response {
    /// For each step, its first, middle and last state.
    pub nodes: Vec<f64>,
    /// For each step, the derivative of its end by its first state, and then by its middle one.
    pub transitions: Vec<f64>,
    pub lengths: Vec<f64>,
}

/// A field, ready to be followed.
pub(super) struct Follower {
    dimension: usize,
    scales: Vec<f64>,
    rate: Function,
    /// The rate followed by the Jacobian.
    linearised: Function,
}

impl Follower {
    pub fn new(field: &Expansion) -> Self {
        let rate = field.function();
        let graph = Graph::new(rate.inputs());
        let outputs =
            [graph.call(&rate, &graph.inputs()), graph.call(&rate.jacobian(), &graph.inputs())]
                .concat();
        Self {
            dimension: rate.inputs(),
            scales: field.frame.scales.clone(),
            linearised: graph.function(&outputs),
            rate,
        }
    }

    /// Follows each window from its fitted start, and begins a new segment wherever the path strays
    /// by more than `tolerance` or grows too sensitive, and after every `longest` samples.
    pub fn explore(
        &self,
        windows: &[Window],
        tolerance: &[f64],
        longest: usize,
    ) -> Vec<(Path, Response)> {
        let (dimension, square) = (self.dimension, self.dimension * self.dimension);
        let identity: Vec<f64> =
            (0..square).map(|at| f64::from(at % (dimension + 1) == 0)).collect();
        let begin = |window: &Window| {
            (
                Path { states: window.fitted[..dimension].to_vec(), steps: vec![0] },
                Response::default(),
            )
        };
        let mut results: Vec<(Path, Response)> = windows.iter().map(begin).collect();
        let mut growths = vec![identity.clone(); windows.len()];
        let (mut stage, mut slope, mut product) =
            (identity.clone(), identity.clone(), identity.clone());
        for at in 1..windows.iter().map(|window| window.times.len()).max().unwrap_or(0) {
            let live: Vec<usize> =
                (0..windows.len()).filter(|&window| at < windows[window].times.len()).collect();
            let span = |window: usize| windows[window].times[at] - windows[window].times[at - 1];
            // The step count comes from the fitted states, which are sound even where the path is not.
            let ends: Vec<f64> = live
                .iter()
                .flat_map(|&window| {
                    &windows[window].fitted[(at - 1) * dimension..][..2 * dimension]
                })
                .copied()
                .collect();
            let norms: Vec<f64> = self
                .linearised
                .values(&ends)
                .chunks_exact(dimension + square)
                .map(|both| self.norm(&both[dimension..]))
                .collect();
            let count = |(&window, norms): (&usize, &[f64])| {
                ((span(window) * norms[0].max(norms[1]) / STEP_LIMIT).ceil() as usize)
                    .clamp(1, MOST_STEPS)
            };
            let counts: Vec<usize> = live.iter().zip(norms.chunks_exact(2)).map(count).collect();
            let mut states: Vec<f64> = live
                .iter()
                .flat_map(|&window| &results[window].0.states[(at - 1) * dimension..])
                .copied()
                .collect();
            let spans: Vec<f64> = live.iter().map(|&window| span(window)).collect();

            self.advance(
                &self.linearised,
                &mut states,
                &spans,
                &counts,
                |lane, length, nodes, stages| {
                    let response = &mut results[live[lane]].1;
                    response.nodes.extend_from_slice(nodes);
                    response.lengths.push(length);
                    // The same method, applied to the variational equation.
                    let first = response.transitions.len();
                    response.transitions.extend_from_slice(&identity);
                    stage.copy_from_slice(&identity);
                    for (outputs, (weight, lead)) in
                        stages.iter().zip([(1.0, 0.5), (2.0, 0.5), (2.0, 1.0), (1.0, 0.0)])
                    {
                        multiply(&outputs[dimension..], &stage, dimension, &mut slope);
                        for entry in 0..square {
                            response.transitions[first + entry] +=
                                length * weight / 6.0 * slope[entry];
                            stage[entry] = identity[entry] + length * lead * slope[entry];
                        }
                    }
                    let (middle, last) = (&stages[2][dimension..], &stages[3][dimension..]);
                    multiply(last, middle, dimension, &mut slope);
                    response.transitions.extend((0..square).map(|entry| {
                        identity[entry]
                            + 0.25
                                * length
                                * (middle[entry] + last[entry] + 0.5 * length * slope[entry])
                    }));
                    multiply(
                        &response.transitions[first..],
                        &growths[live[lane]],
                        dimension,
                        &mut product,
                    );
                    growths[live[lane]].copy_from_slice(&product);
                },
            );

            for ((&window, state), &count) in
                live.iter().zip(states.chunks_exact(dimension)).zip(&counts)
            {
                let ((path, response), fitted) =
                    (&mut results[window], &windows[window].fitted[at * dimension..][..dimension]);
                let within = |limits: &[f64]| {
                    (0..dimension).all(|i| (state[i] - fitted[i]).abs() <= limits[i])
                };
                let young =
                    path.steps.iter().rev().take(FEWEST_SAMPLES - 1).any(|&steps| steps == 0);
                let sound = within(&self.scales) && self.norm(&growths[window]) < 1e4;
                if sound
                    && at % longest > 0
                    && (young || (within(tolerance) && self.norm(&growths[window]) <= MOST_GROWTH))
                {
                    path.states.extend_from_slice(state);
                    path.steps.push(count as u8);
                } else {
                    path.states.extend_from_slice(fitted);
                    path.steps.push(0);
                    growths[window].copy_from_slice(&identity);
                    let kept = response.lengths.len() - count;
                    response.lengths.truncate(kept);
                    response.nodes.truncate(kept * 3 * dimension);
                    response.transitions.truncate(kept * 2 * square);
                }
            }
        }
        results
    }

    /// Follows the same segments with the same steps again, from the starts that `paths` now hold.
    pub fn repeat(&self, windows: &[Window], paths: &mut [Path]) {
        let dimension = self.dimension;
        for at in 1..windows.iter().map(|window| window.times.len()).max().unwrap_or(0) {
            let live: Vec<usize> = (0..windows.len())
                .filter(|&window| paths[window].steps.get(at).is_some_and(|&steps| steps > 0))
                .collect();
            let mut states: Vec<f64> = live
                .iter()
                .flat_map(|&window| &paths[window].states[(at - 1) * dimension..][..dimension])
                .copied()
                .collect();
            let spans: Vec<f64> = live
                .iter()
                .map(|&window| windows[window].times[at] - windows[window].times[at - 1])
                .collect();
            let counts: Vec<usize> =
                live.iter().map(|&window| paths[window].steps[at].into()).collect();
            self.advance(&self.rate, &mut states, &spans, &counts, |_, _, _, _| {});
            for (&window, state) in live.iter().zip(states.chunks_exact(dimension)) {
                paths[window].states[at * dimension..][..dimension].copy_from_slice(state);
            }
        }
    }

    /// Takes each state over its span in its count of steps. `function` gives the rate first. After each
    /// step, `visit` gets the lane, the step's length, its three nodes and the outputs at its four stages.
    fn advance(
        &self,
        function: &Function,
        states: &mut [f64],
        spans: &[f64],
        counts: &[usize],
        mut visit: impl FnMut(usize, f64, &[f64], [&[f64]; 4]),
    ) {
        let (dimension, width) = (self.dimension, function.outputs());
        let mut nodes = vec![0.0; 3 * dimension];
        for step in 0..counts.iter().copied().max().unwrap_or(0) {
            let lanes: Vec<usize> = (0..counts.len()).filter(|&lane| step < counts[lane]).collect();
            let length = |lane: usize| spans[lane] / counts[lane] as f64;
            let mut stages: [Vec<f64>; 4] = Default::default();
            let mut points = vec![0.0; lanes.len() * dimension];
            for (stage, lead) in [0.0, 0.5, 0.5, 1.0].into_iter().enumerate() {
                for (slot, &lane) in lanes.iter().enumerate() {
                    for i in 0..dimension {
                        let rate =
                            if stage == 0 { 0.0 } else { stages[stage - 1][slot * width + i] };
                        points[slot * dimension + i] =
                            states[lane * dimension + i] + lead * length(lane) * rate;
                    }
                }
                stages[stage] = function.values(&points);
            }
            for (slot, &lane) in lanes.iter().enumerate() {
                let outputs: [&[f64]; 4] =
                    std::array::from_fn(|stage| &stages[stage][slot * width..][..width]);
                for i in 0..dimension {
                    let (from, [a, b, c, d]) = (
                        states[lane * dimension + i],
                        outputs.map(|output| length(lane) * output[i]),
                    );
                    let to = from + (a + 2.0 * (b + c) + d) / 6.0;
                    (nodes[i], nodes[dimension + i], nodes[2 * dimension + i]) =
                        (from, 0.5 * (from + to) + (a - d) / 8.0, to);
                    states[lane * dimension + i] = to;
                }
                visit(lane, length(lane), &nodes, outputs);
            }
        }
    }

    /// The largest row sum of a matrix that maps states to states, with each in units of its scale.
    fn norm(&self, matrix: &[f64]) -> f64 {
        let row_sum = |(row, scale): (&[f64], &f64)| {
            row.iter().zip(&self.scales).map(|(entry, unit)| entry.abs() * unit).sum::<f64>()
                / scale
        };
        matrix
            .chunks_exact(self.dimension)
            .zip(&self.scales)
            .map(row_sum)
            .fold(0.0, |most, sum| if sum <= most { most } else { sum })
    }
}

/// The product of a small square matrix and one with as many rows, all row by row.
#[inline(always)]
pub(super) fn multiply(left: &[f64], right: &[f64], rows: usize, product: &mut [f64]) {
    let columns = right.len() / rows;
    product.fill(0.0);
    for (weights, row) in left.chunks_exact(rows).zip(product.chunks_exact_mut(columns)) {
        for (weight, source) in weights.iter().zip(right.chunks_exact(columns)) {
            roa_sim::linalg::add_scaled(row, *weight, source);
        }
    }
}

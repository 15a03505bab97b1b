//! Follows a field through a batch of windows in step, by the classical Runge-Kutta method.

use super::window::Window;
use crate::expansion::Expansion;
use roa_expr::{Function, Graph};
use roa_math::{Matrix, add_product};

/// The most that a step may be times the Jacobian's norm. Its error is then about 1e-4 of its length.
const STEP_LIMIT: f64 = 0.4;
/// The most steps between two samples. A mode faster than that cannot be seen in them.
const MOST_STEPS: usize = 24;
/// A segment ends once it has magnified an error in its start this much, so that it stays nearly linear.
const MOST_GROWTH: f64 = 20.0;
/// Past this magnification even a young segment ends, since its rows would swamp all others.
const WILD_GROWTH: f64 = 1e4;
/// A segment is young, and may fit badly, until it has this many samples.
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

impl Response {
    /// Takes back the last `count` steps.
    fn forget(&mut self, count: usize, dimension: usize) {
        let kept = self.lengths.len() - count;
        self.lengths.truncate(kept);
        self.nodes.truncate(kept * 3 * dimension);
        self.transitions.truncate(kept * 2 * dimension * dimension);
    }
}

/// The same method applied to the variational equation, with the square matrices that it works in.
struct Variation {
    dimension: usize,
    identity: Vec<f64>,
    stage: Vec<f64>,
    product: Vec<f64>,
}

impl Variation {
    fn new(dimension: usize) -> Self {
        let identity = Matrix::identity(dimension).entries().to_vec();
        Self { dimension, stage: identity.clone(), product: identity.clone(), identity }
    }

    /// Appends a step's two `transitions`, from the Jacobians at its stages, and carries `growth` over it.
    fn step(
        &mut self,
        length: f64,
        jacobians: [&[f64]; 4],
        transitions: &mut Vec<f64>,
        growth: &mut [f64],
    ) {
        let Self { dimension, identity, stage, product } = self;
        let first = transitions.len();
        transitions.extend_from_slice(identity);
        stage.copy_from_slice(identity);
        for (jacobian, (weight, lead)) in
            jacobians.iter().zip([(1.0, 0.5), (2.0, 0.5), (2.0, 1.0), (1.0, 0.0)])
        {
            multiply(jacobian, stage, *dimension, product);
            for entry in 0..identity.len() {
                transitions[first + entry] += length * weight / 6.0 * product[entry];
                stage[entry] = identity[entry] + length * lead * product[entry];
            }
        }
        let [_, _, middle, last] = jacobians;
        multiply(last, middle, *dimension, product);
        transitions.extend((0..identity.len()).map(|entry| {
            identity[entry]
                + 0.25 * length * (middle[entry] + last[entry] + 0.5 * length * product[entry])
        }));
        multiply(&transitions[first..], growth, *dimension, product);
        growth.copy_from_slice(product);
    }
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
        let dimension = self.dimension;
        let begin = |window: &Window| {
            let path = Path { states: window.fitted[..dimension].to_vec(), steps: vec![0] };
            (path, Response::default())
        };
        let mut results: Vec<(Path, Response)> = windows.iter().map(begin).collect();
        let mut variation = Variation::new(dimension);
        let mut growths = vec![variation.identity.clone(); windows.len()];
        for at in 1..windows.iter().map(|window| window.times.len()).max().unwrap_or(0) {
            let live: Vec<usize> =
                (0..windows.len()).filter(|&window| at < windows[window].times.len()).collect();
            let spans: Vec<f64> = live.iter().map(|&window| windows[window].span(at)).collect();
            // The step count comes from the fitted states, which are sound even where the path is not.
            let ends = live.iter().flat_map(|&window| {
                &windows[window].fitted[(at - 1) * dimension..][..2 * dimension]
            });
            let counts = self.step_counts(&ends.copied().collect::<Vec<_>>(), &spans);
            let states =
                live.iter().flat_map(|&window| &results[window].0.states[(at - 1) * dimension..]);
            let mut states: Vec<f64> = states.copied().collect();
            let record = |lane: usize, length: f64, nodes: &[f64], stages: [&[f64]; 4]| {
                let response = &mut results[live[lane]].1;
                response.nodes.extend_from_slice(nodes);
                response.lengths.push(length);
                let jacobians = stages.map(|outputs| &outputs[dimension..]);
                variation.step(
                    length,
                    jacobians,
                    &mut response.transitions,
                    &mut growths[live[lane]],
                );
            };
            self.advance(&self.linearised, &mut states, &spans, &counts, record);

            for ((&window, state), &count) in
                live.iter().zip(states.chunks_exact(dimension)).zip(&counts)
            {
                let (path, response) = &mut results[window];
                let fitted = &windows[window].fitted[at * dimension..][..dimension];
                let within = |limits: &[f64]| {
                    (0..dimension).all(|i| (state[i] - fitted[i]).abs() <= limits[i])
                };
                let young =
                    path.steps.iter().rev().take(FEWEST_SAMPLES - 1).any(|&steps| steps == 0);
                let growth = self.norm(&growths[window]);
                let sound = within(&self.scales) && growth < WILD_GROWTH;
                if sound
                    && at % longest > 0
                    && (young || (within(tolerance) && growth <= MOST_GROWTH))
                {
                    path.states.extend_from_slice(state);
                    path.steps.push(count as u8);
                } else {
                    path.states.extend_from_slice(fitted);
                    path.steps.push(0);
                    growths[window].copy_from_slice(&variation.identity);
                    response.forget(count, dimension);
                }
            }
        }
        results
    }

    /// The steps that each of `spans` needs, given the states at both of its ends.
    fn step_counts(&self, ends: &[f64], spans: &[f64]) -> Vec<usize> {
        let (outputs, width) = (self.linearised.values(ends), self.linearised.outputs());
        let count = |(span, ends): (&f64, &[f64])| {
            let norm = |end: usize| self.norm(&ends[end * width..][self.dimension..width]);
            ((span * norm(0).max(norm(1)) / STEP_LIMIT).ceil() as usize).clamp(1, MOST_STEPS)
        };
        spans.iter().zip(outputs.chunks_exact(2 * width)).map(count).collect()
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
            let spans: Vec<f64> = live.iter().map(|&window| windows[window].span(at)).collect();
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
    product.fill(0.0);
    add_product(product, 1.0, &left[..rows * rows], right, rows);
}

//! The borders of sets in the plane, by marching squares.

use super::BREAK;
use std::collections::BTreeMap;

/// The range of x and the range of y.
pub type Window = [[f64; 2]; 2];

/// Halvings of a cell's edge, which place a border to a 256th of a cell.
const BISECTIONS: usize = 8;

/// A column and a row. Those just outside the lattice are outside every set, which closes it.
type Node = [i32; 2];
/// Two neighbouring nodes: one inside a set, then one outside.
type Crossing = [Node; 2];

#[derive(Debug, Clone, Copy)]
struct Lattice {
    window: Window,
    cells: i32,
}

impl Lattice {
    fn new(window: Window, cells: usize) -> Self {
        Self { window, cells: cells.clamp(1, 4096) as i32 }
    }

    fn point(&self, node: Node) -> [f64; 2] {
        [0, 1].map(|axis| {
            let [low, high] = self.window[axis];
            (low + (high - low) * f64::from(node[axis]) / f64::from(self.cells)).min(high)
        })
    }

    fn points(&self) -> Vec<f64> {
        let row = |y| (0..=self.cells).flat_map(move |x| self.point([x, y]));
        (0..=self.cells).flat_map(row).collect()
    }

    fn index(&self, node: Node) -> Option<usize> {
        let within = node.iter().all(|at| (0..=self.cells).contains(at));
        within.then(|| (node[1] * (self.cells + 1) + node[0]) as usize)
    }

    /// The closed chains of crossings around the nodes that are inside. Nodes that touch only at
    /// a corner stay apart.
    fn march(&self, inside: &[bool]) -> Vec<Vec<Crossing>> {
        let mut next: BTreeMap<Crossing, Crossing> = BTreeMap::new();
        for (x, y) in (-1..=self.cells).flat_map(|y| (-1..=self.cells).map(move |x| (x, y))) {
            let corners = [[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1]];
            let held = corners.map(|node| self.index(node).and_then(|at| inside.get(at)));
            let held = held.map(|held| held == Some(&true));
            for first in (0..4).filter(|&corner| held[corner] && !held[(corner + 3) % 4]) {
                let last = (first..).find(|corner| !held[(corner + 1) % 4]).unwrap_or(first);
                next.insert(
                    [corners[first], corners[(first + 3) % 4]],
                    [corners[last % 4], corners[(last + 1) % 4]],
                );
            }
        }
        let mut chains = Vec::new();
        while let Some(&start) = next.keys().next() {
            chains.push(std::iter::successors(next.remove(&start), |at| next.remove(at)).collect());
        }
        chains
    }

    /// A vertex at each crossing, `share` of the way from its inside node to its outside one.
    fn vertex(&self, [inner, outer]: Crossing, share: f64) -> Vertex {
        let (from, to) = (self.point(inner), self.point(outer));
        let on_edge = self.index(outer).is_none();
        let between = [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]));
        Vertex { point: if on_edge { from } else { between }, on_edge }
    }
}

/// The values of a function on a regular grid.
#[derive(Debug, Clone)]
pub struct Grid {
    lattice: Lattice,
    values: Vec<f64>,
}

impl Grid {
    /// Evaluates `values` at the corners of `cells` by `cells` cells. It is given one batch of
    /// points, x and y in turn, and returns a value for each.
    pub fn sample(window: Window, cells: usize, values: impl FnOnce(&[f64]) -> Vec<f64>) -> Self {
        let lattice = Lattice::new(window, cells);
        Self { lattice, values: values(&lattice.points()) }
    }

    /// The set where the values are at most `level`, interpolated linearly. NaN is outside.
    pub fn below(&self, level: f64) -> Outline {
        let inside: Vec<_> = self.values.iter().map(|value| *value <= level).collect();
        let vertex = |crossing: Crossing| {
            let [inner, outer] = crossing.map(|node| {
                *self.lattice.index(node).and_then(|at| self.values.get(at)).unwrap_or(&f64::NAN)
            });
            let share = (level - inner) / (outer - inner);
            self.lattice.vertex(crossing, if share.is_finite() { share } else { 0.0 })
        };
        let chains = self.lattice.march(&inside).into_iter();
        Outline(chains.map(|chain| chain.into_iter().map(vertex).collect()).collect())
    }

    pub(super) fn values(&self) -> &[f64] {
        &self.values
    }
}

#[derive(Debug, Clone, Copy)]
struct Vertex {
    point: [f64; 2],
    /// Whether it is only the window that ends here, rather than the set.
    on_edge: bool,
}

/// The closed borders of a set in the plane, holes included.
#[derive(Debug, Clone, Default)]
pub struct Outline(Vec<Vec<Vertex>>);

impl Outline {
    /// The set of points that `contains` accepts, which is given batches as in [`Grid::sample`].
    /// Every vertex is a point that it accepted.
    pub fn trace(window: Window, cells: usize, contains: impl Fn(&[f64]) -> Vec<bool>) -> Self {
        Self::trace_to(window, cells, BISECTIONS, contains)
    }

    /// The same with this many halvings of a cell's edge, for a test that is dear.
    pub(crate) fn trace_to(
        window: Window,
        cells: usize,
        bisections: usize,
        contains: impl Fn(&[f64]) -> Vec<bool>,
    ) -> Self {
        let lattice = Lattice::new(window, cells);
        let chains = lattice.march(&contains(&lattice.points()));
        let crossings = chains.concat();
        let (mut shares, mut step) = (vec![0.0; crossings.len()], 0.5);
        for _ in 0..bisections {
            let pairs = crossings.iter().zip(&shares);
            let trials: Vec<f64> =
                pairs.flat_map(|(at, share)| lattice.vertex(*at, share + step).point).collect();
            for (share, inside) in shares.iter_mut().zip(contains(&trials)) {
                *share += if inside { step } else { 0.0 };
            }
            step *= 0.5;
        }
        let mut vertices = crossings.into_iter().zip(shares).map(|(at, by)| lattice.vertex(at, by));
        Self(chains.iter().map(|chain| vertices.by_ref().take(chain.len()).collect()).collect())
    }

    /// The vertices of each closed border.
    pub fn rings(&self) -> impl Iterator<Item = impl Iterator<Item = [f64; 2]>> {
        self.0.iter().map(|ring| ring.iter().map(|vertex| vertex.point))
    }

    /// One line along all borders, broken between them and along the window's edge.
    pub(super) fn border(&self) -> impl Iterator<Item = [f64; 2]> {
        self.0.iter().flat_map(|ring| {
            let closed = ring.iter().chain(ring.first());
            closed.map(|vertex| if vertex.on_edge { BREAK } else { vertex.point }).chain([BREAK])
        })
    }
}

//! A plant, and the condition on V under it.

use roa_expr::{Function, Graph, Term};
use roa_sim::condition::{Condition, Role, Samples, change};
use roa_sim::{Domain, Ellipsoid, Fate, Field, Plant, Rollouts};

fn function(inputs: usize, outputs: impl for<'g> Fn(&[Term<'g>]) -> Vec<Term<'g>>) -> Function {
    let graph = Graph::new(inputs);
    graph.function(&outputs(&graph.inputs()))
}

/// x'' = u under u = -x - 0.2 x', which must keep x above -0.5.
fn oscillator() -> Plant {
    let domain = Domain::from_ranges(&[[-2.0, 2.0]; 2]).unwrap();
    let open = Plant::of_equations(domain, function(3, |x| vec![x[1], x[2]]));
    assert!(open.inputs() == 1 && open.rates(&[0.0; 2])[0].is_nan());
    let closed = open.closed(&function(2, |x| vec![-x[0] - 0.2 * x[1]]));
    closed.subject_to(&function(2, |x| vec![-x[0] - 0.5]))
}

#[test]
fn a_run_that_breaks_a_constraint_does_not_return() {
    let (plant, home) = (oscillator(), Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.01));
    assert_eq!(plant.linearise(&[0.0; 2]).unwrap().jacobian.entries(), [0.0, 1.0, -1.0, -0.2]);
    // Half a swing multiplies x by -exp(-0.1π/√0.99) = -0.729.
    let runs = Rollouts::new(plant.domain(), &home, 200.0).run(&plant, &[0.67, 0.0, 0.7, 0.0]);
    assert!(runs[0].fate == Fate::Returned && runs[1].fate != Fate::Returned, "{runs:?}");
}

#[test]
fn samples_and_the_expression_give_one_change_of_v() {
    let (plant, local) = (oscillator(), Ellipsoid::ball(&[0.0; 2], &[1.0; 2], 0.1));
    let graph = Graph::new(2);
    let (state, rates) = (graph.inputs(), plant.equations().unwrap());
    let expression = graph.function(&[change(&graph, &state, &graph.call(rates, &state))]);
    let condition = Condition { field: &plant, local: &local, damping: 0.1, uncertainty: None };
    let states = vec![0.3, 1.5, 0.05, 0.0, -0.6, 0.0, 2.0, 1.0];
    let samples = Samples::new(&condition, plant.domain(), states);
    // For V = |x|²/2 it is -0.2 y².
    for rise in [samples.rise(0, samples.state(0)), expression.values(samples.state(0))[0]] {
        assert!((rise + 0.45).abs() < 1e-12);
    }
    assert_eq!(samples.roles[1..], [Role::Arrived, Role::Outside, Role::Outside]);
}

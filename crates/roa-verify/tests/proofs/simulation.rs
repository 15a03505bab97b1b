use rand::prelude::*;
use roa_expr::{Function, Graph};
use roa_sim::{Domain, Ellipsoid, Fate, Rollouts, batch_field};
use roa_verify::{Claim, Goal, Limits, Lyapunov};

use crate::{blind, claim, repeatable_level};

/// A stable linear part, and terms of higher order that make the region end somewhere.
fn random_claim(rng: &mut StdRng, states: usize) -> Claim {
    let terms = [
        "A*B",
        "A^3",
        "A^2*B",
        "A*sin(3*B)",
        "(1 - cos(2*A))",
        "A*abs(B)",
        "tanh(2*A)^2",
        "(A - clip(A, -0.3, 0.4))*3",
        "A*(exp(B) - 1)",
        "A^2/(2.5 + B)",
        "A*log(1 + B^2)",
        "(sqrt(1 + 4*A^2) - 1)",
        "A*atan(4*B)",
    ];
    let mut rates: Vec<_> =
        (1..=states).map(|i| format!("-{}*x{i}", rng.random_range(0.3..1.5))).collect();
    for i in 0..states {
        for j in 0..i {
            let (turn, shear) = (rng.random_range(-2.0..2.0), rng.random_range(-0.15..0.15));
            rates[i] += &format!(" + {}*x{}", turn + shear, j + 1);
            rates[j] += &format!(" - {turn}*x{}", i + 1);
        }
        for _ in 0..3 {
            let [a, b] = [0; 2].map(|_| format!("x{}", rng.random_range(1..=states)));
            let term = terms.choose(rng).unwrap().replace('A', &a).replace('B', &b);
            rates[i] += &format!(" + {}*{term}", rng.random_range(-1.5..1.5));
        }
    }
    claim(&rates, &(0..states).map(|_| rng.random_range(0.5..2.0)).collect::<Vec<_>>())
}

/// V bent by a random network, so that it no longer matches the core.
fn bent(v: &Function, rng: &mut StdRng) -> Function {
    let graph = Graph::new(v.inputs());
    let x = graph.inputs();
    let mut weights = |count| (0..count).map(|_| rng.random_range(-0.7..0.7)).collect::<Vec<_>>();
    let units: Vec<_> = (0..3).map(|_| graph.dot(0.2, &weights(x.len()), &x).tanh()).collect();
    graph.function(&[graph.call(v, &x)[0] * graph.dot(0.0, &weights(3), &units).exp()])
}

#[test]
fn no_state_of_a_proved_region_escapes() {
    let mut rng = StdRng::seed_from_u64(5);
    let (mut proved, mut near_the_edge) = (0, 0);
    for system in 0..200 {
        let states = [1, 2, 2, 3, 5][system % 5];
        let mut claim = random_claim(&mut rng, states);
        let Goal::Equilibrium(quadratic) = &claim.goal else { unreachable!() };
        let mut v = quadratic.function();
        if system % 2 == 1 && states < 5 {
            v = bent(&v, &mut rng);
            claim.lyapunov = Lyapunov::Function(v.clone());
        }
        let Some(level) = repeatable_level(&claim, &Limits { boxes: 30_000, ..blind() }) else {
            continue;
        };
        proved += 1;

        let ranges: Vec<_> = claim.bounds.iter().map(|bound| [bound.low, bound.high]).collect();
        let domain = Domain::from_ranges(&ranges).unwrap();
        // Pull each start in until it is just inside the region, where a false claim would show.
        let mut starts = domain.uniform(100, &mut rng);
        for start in starts.chunks_mut(states) {
            while v.values(start)[0] > level {
                start.iter_mut().for_each(|x| *x *= 0.995);
            }
        }
        let field = batch_field(states, |points, rates| claim.field.evaluate(points, rates));
        let target = Ellipsoid::ball(&vec![0.0; states], &vec![1.0; states], 1e-3);
        let rollouts = Rollouts::new(&domain, &target, 1e4);
        let (runs, ends) =
            Rollouts { horizon: 0.05, ..rollouts.clone() }.run_with_ends(&field, &starts);
        assert!(runs.iter().all(|run| run.fate != Fate::Escaped));
        assert!(v.values(&ends).iter().all(|&value| value <= level), "system {system}");
        assert!(
            rollouts.returned(&field, &starts).iter().all(|&returned| returned),
            "system {system}"
        );

        starts.iter_mut().for_each(|x| *x *= 1.5);
        near_the_edge += usize::from(rollouts.returned(&field, &starts).contains(&false));
    }
    assert!(proved >= 195 && near_the_edge >= 80, "{proved} proved, {near_the_edge} near the edge");
}

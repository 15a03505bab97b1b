use std::collections::HashMap;
use std::f64::consts::{E, PI};

use roa_expr::Graph;

use crate::{parse, value};

fn hint(text: &str) -> String {
    parse(text).unwrap_err().message
}

#[test]
fn a_formula_that_is_offered_is_the_same_function() {
    let (x, y) = (0.3f64, -0.8f64);
    for (text, expected) in [
        ("fabs(x)", x),
        ("minimum(a, b)", y),
        ("fmax(a, b)", x),
        ("np.power(x, y)", x.powf(y)),
        ("arsinh(x)", x.asinh()),
        ("artanh(x)", x.atanh()),
        ("scipy.special.expit(x)", 0.5 + 0.5 * (0.5 * x).tanh()),
        ("log1p(x)", x.ln_1p()),
        ("expm1(x)", x.exp_m1()),
        ("exp2(x)", x.exp2()),
        ("exp10(x)", 10f64.powf(x)),
        ("logit(x)", 2.0 * (2.0 * x - 1.0).atanh()),
        ("softplus(x)", x.exp().ln_1p()),
        ("cot(x)", x.tan().recip()),
        ("Sec(x)", x.cos().recip()),
        ("csc(x)", x.sin().recip()),
        ("coth(x)", x.tanh().recip()),
        ("sech(x)", x.cosh().recip()),
        ("csch(x)", x.sinh().recip()),
        ("sind(30)", x.to_radians().sin()),
        ("cosd(x)", x.to_radians().cos()),
        ("tand(x)", x.to_radians().tan()),
        ("asind(x)", x.asin().to_degrees()),
        ("acosd(x)", x.acos().to_degrees()),
        ("atand(x)", x.atan().to_degrees()),
        ("atan2d(y, x)", y.atan2(x).to_degrees()),
        ("sinpi(x)", (PI * x).sin()),
        ("cospi(x)", (PI * x).cos()),
        ("deg2rad(x)", x.to_radians()),
        ("math.degrees(x)", x.to_degrees()),
        ("atan(y, x)", y.atan2(x)),
    ] {
        let hint = hint(text);
        let formula = hint.rsplit('`').nth(1).unwrap().replace("a, b", "x, y");
        // It is put in the place of a call, so it must bind as tightly as one.
        let found = value(&format!("1/{formula}"), x, y).recip();
        assert!((found / expected - 1.0).abs() < 1e-14, "{text}: {hint}");
    }
}

#[test]
fn no_function_is_guessed_from_its_spelling() {
    for name in ["erf", "sqr", "lg", "log3", "sinhc", "cis", "tanc", "expn", "mix", "elu", "acot"] {
        let hint = hint(&format!("{name}(x)"));
        assert!(hint.contains("the functions are sin, cos, ") && !hint.contains("mean"), "{hint}");
    }
}

#[test]
fn no_value_is_guessed_to_be_another() {
    for name in ["phi", "psi", "z", "x1", "gamma2"] {
        assert_eq!(hint(name), format!("unknown name `{name}`"));
    }
}

#[test]
fn other_languages_notation_is_explained() {
    let indexed = "write each value by its own name: `x`, `y`";
    for (text, advice) in [
        ("x.^2", "write `^` in place of `.^`"),
        ("sin(x).**2", "write `^` in place of `.^`"),
        ("x .* y", "write `*` in place of `.*`"),
        ("(1 + x)./y", "write `/` in place of `./`"),
        ("np.sin(x)", "write `sin` in place of `np.sin`"),
        ("2*numpy.arctan2(y, x)", "write `arctan2` in place of `numpy.arctan2`"),
        ("std::exp(x)", "write `exp` in place of `std::exp`"),
        ("sp.Abs(x)", "did you mean `abs`"),
        ("np.pi*x", "write `pi` in place of `np.pi`"),
        ("Math.PI", "write `pi` in place of `Math.PI`"),
        ("PI", "did you mean `pi`"),
        ("p.gamma", "write `gamma` in place of `p.gamma`"),
        ("p.e", "unknown name `e`"),
        ("np.sign(x)", "jumps"),
        ("x.sin()", "before its argument"),
        ("x[0]", indexed),
        ("state[1]", indexed),
        ("x(1)", indexed),
        ("q(2, :)", indexed),
        ("x(t)", "write `x` without `(t)`"),
        ("sin[x]", "write `sin(...)`"),
        ("2*[x + y]", "round brackets"),
        ("sgn(x)", "jumps"),
        ("floor(x)", "jumps"),
        ("mod(x, 2*pi)", "`period`"),
        ("sinc(x)", "`sin(pi*x)/(pi*x)` in NumPy and MATLAB"),
        ("LOG(x)", "`log` for the natural logarithm, or `log10`"),
        ("ATAN2(x, y)", "with y first"),
        ("log(x, 2)", "`log(x)/log(base)`"),
        ("sat(x, -2)", "lower limit of 2, which is above its upper limit of -2"),
        ("sat(x, gamma, 0)", "lower limit of 0.1"),
        ("sat(x, 1, 2, 3)", "(value, limit)"),
    ] {
        assert!(hint(text).contains(advice), "{text}: {}", hint(text));
    }
}

#[test]
fn every_kind_of_condition_is_given_a_blend_that_works() {
    let advice = hint("x if y > 0 else -x");
    for text in [
        "2*(1 if y else 0)",
        "y > 0 ? x : -x",
        "y ? 1 : 0",
        "x*(y <= 0)",
        "x*(y == 0)",
        "x*(y != 0)",
        "if y > 0 then x else 0",
        "if(y > 0, x, 0)",
        "Piecewise((x, y > 0), (0, True))",
    ] {
        assert_eq!(hint(text), advice, "{text}");
    }
    assert!(hint("np.where(y > 0, x, 0)").ends_with(&advice));
    let blend = advice.rsplit('`').nth(1).unwrap().replace('a', "7").replace('b', "3");
    assert_eq!([2.0, 0.0].map(|x| value(&blend.replace('c', "y"), x, 1.0)), [7.0, 3.0]);
}

#[test]
fn a_hint_avoids_a_constant_whose_name_is_taken() {
    let graph = Graph::new(1);
    let scope: HashMap<_, _> = ["e", "pi"].map(|k| (k.to_owned(), graph.inputs()[0])).into();
    for (text, quoted, expected) in
        [("np.e", 1, E), ("np.pi", 1, PI), ("radians(e)", 5, PI / 180.0)]
    {
        let hint = graph.parse(text, &scope).unwrap_err().message;
        let formula = hint.split('`').nth(quoted).unwrap().replace("(x", "(1");
        let found = graph.function(&[graph.parse(&formula, &scope).unwrap()]).values(&[0.5])[0];
        assert!((found / expected - 1.0).abs() < 1e-15, "{hint}");
    }
}

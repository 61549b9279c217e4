//! Tests of the expression grammar.

use super::*;

/// The tree, with its grouping made plain.
fn shape(node: &Node) -> String {
    match &node.kind {
        NodeKind::Literal(literal) => format!("{literal:?}"),
        NodeKind::Name(name) => name.clone(),
        NodeKind::Call { name, arguments } => {
            format!("{name}({})", arguments.iter().map(shape).collect::<Vec<_>>().join(", "))
        }
        NodeKind::Member { target, key } => format!("{}[{}]", shape(target), shape(key)),
        NodeKind::Unary(operator, operand) => format!("({operator:?} {})", shape(operand)),
        NodeKind::Chain(first, rest) => {
            rest.iter().fold(shape(first), |left, (operator, right)| format!("({left} {operator:?} {})", shape(right)))
        }
        NodeKind::Conditional { condition, then, otherwise } => {
            format!("({} ? {} : {})", shape(condition), shape(then), shape(otherwise))
        }
    }
}

#[test]
fn operators_group_by_precedence_and_from_the_left() {
    for (text, expected) in [
        ("${a - b - c * d}", "((a Subtract b) Subtract (c Multiply d))"),
        ("${a * b + c lt d || e and not f}", "((((a Multiply b) Add c) Less d) Or (e And (Not f)))"),
        ("${empty a.b[c] != -d}", "((Empty a[String(\"b\")][c]) NotEqual (Negate d))"),
        ("${a?b:c ? d : e}", "(a ? b : (c ? d : e))"),
        ("${a ? b : str:trim (c)}", "(a ? b : str:trim(c))"),
        ("${a ? null:f(c)}", "(a ? Null : f(c))"),
        ("${f(.5, 1., 1e2, 7, '}\\'')}", "f(Float(0.5), Float(1.0), Float(100.0), Integer(7), String(\"}'\"))"),
    ] {
        let template = Template::parse(text).unwrap();
        let [Part::Expression(node)] = template.parts.as_slice() else { panic!("{text} has other parts") };
        assert_eq!(shape(node), expected);
    }
}

#[test]
fn errors_point_at_the_fault() {
    for (text, fault, advice) in [
        ("${a = 1}", "=", "`==`"),
        ("é ${'\\d'}", "\\d", "Double the backslash"),
        ("${'open}", "'open}", "closing '"),
        ("x${1 + 2", "${1 + 2", "closing `}`"),
        ("${}", "}", "a value"),
        ("${f(1 2)}", "2", "`,` or `)`"),
        ("${f(${a})}", "{", "do not nest"),
        ("${9223372036854775808}", "9223372036854775808", "too large"),
    ] {
        let error = Template::parse(text).unwrap_err();
        assert_eq!(&text[error.span], fault);
        assert!(error.message.contains(advice), "{text}: {}", error.message);
    }
}

#[test]
fn calls_and_names_are_listed_in_reading_order() {
    let text = "it's ${str:concat(A, uuid())} and ${B.c}'";
    let template = Template::parse(text).unwrap();
    let calls: Vec<_> = template.calls().into_iter().map(|call| (&text[call.span], call.arguments)).collect();
    assert_eq!(calls, [("str:concat", 2), ("uuid", 0)]);
    assert_eq!(template.names().into_iter().map(|name| &text[name.span]).collect::<Vec<_>>(), ["A", "B"]);
    assert_eq!(template.as_literal(), None);
    assert_eq!(Template::parse("$5 {a}").unwrap().as_literal(), Some("$5 {a}"));
}

#[test]
fn depth_is_limited_but_length_is_not() {
    for unit in ["(", "-", "f(", "a[", "a.", "a?b:", "a||b&&c==d<e+f*("] {
        let error = Template::parse(&format!("${{{}", unit.repeat(10_000))).unwrap_err();
        assert!(error.message.contains("nested more than"), "{unit}: {error}");
    }
    assert_eq!(Template::parse(&format!("${{{}a}}", "a || ".repeat(10_000))).unwrap().names().len(), 10_001);
}

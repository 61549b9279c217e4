//! Conditions over an event's values. Those are all text, and compare as numbers where both sides are one.

use std::cmp::Ordering;

use millrace_model::expression::{BinaryOperator, Literal, Node, NodeKind, Part, Template, UnaryOperator};
use millrace_protocol::EventKind;

use super::values::Values;

const FUNCTIONS: &str = "str:contains, str:startsWith, str:endsWith, str:toLower, str:toUpper and str:trim";

/// Says what is wrong with a condition, by trying it on an event whose values are all blank.
pub fn check(condition: &str, event: EventKind) -> Result<(), String> {
    let values = event.names().into_iter().map(|name| (name.to_owned(), String::new())).collect();
    holds(condition, event, &values).map(drop)
}

/// Every part is evaluated and types never depend on values, so one that has passed [`check`] cannot fail.
pub fn holds(condition: &str, event: EventKind, values: &Values) -> Result<bool, String> {
    let template = Template::parse(condition.trim()).map_err(|error| error.message)?;
    match template.parts.as_slice() {
        [] => Ok(true),
        [Part::Expression(node)] => Evaluator { event, values }.value(node)?.truth(),
        _ => Err("Write the whole condition inside one ${ and }, as in ${TO_STATUS == 'ACTIVE'}.".to_owned()),
    }
}

enum Value {
    Truth(bool),
    Text(String),
}

impl Value {
    fn truth(self) -> Result<bool, String> {
        match self {
            Self::Truth(truth) => Ok(truth),
            Self::Text(_) => Err("A value stands where true or false is needed. Compare it with something.".to_owned()),
        }
    }

    fn text(self) -> String {
        match self {
            Self::Truth(truth) => truth.to_string(),
            Self::Text(text) => text,
        }
    }
}

struct Evaluator<'a> {
    event: EventKind,
    values: &'a Values,
}

impl Evaluator<'_> {
    fn value(&self, node: &Node) -> Result<Value, String> {
        Ok(match &node.kind {
            NodeKind::Literal(Literal::Boolean(truth)) => Value::Truth(*truth),
            NodeKind::Literal(Literal::Null) => Value::Text(String::new()),
            NodeKind::Literal(Literal::String(text)) => Value::Text(text.clone()),
            NodeKind::Literal(Literal::Integer(number)) => Value::Text(number.to_string()),
            NodeKind::Literal(Literal::Float(number)) => Value::Text(number.to_string()),
            NodeKind::Name(name) => Value::Text(self.values.get(name).cloned().ok_or_else(|| {
                format!("This event has no value named {name}. Use one of: {}.", self.event.names().join(", "))
            })?),
            NodeKind::Unary(UnaryOperator::Not, operand) => Value::Truth(!self.value(operand)?.truth()?),
            NodeKind::Unary(UnaryOperator::Empty, operand) => Value::Truth(self.value(operand)?.text().is_empty()),
            NodeKind::Unary(UnaryOperator::Negate, operand) => Value::Text(format!("-{}", self.value(operand)?.text())),
            NodeKind::Call { name, arguments } => self.call(name, arguments)?,
            NodeKind::Chain(first, rest) => {
                if let [(BinaryOperator::Equal | BinaryOperator::NotEqual, second)] = rest.as_slice() {
                    self.check_choice(first, second).and(self.check_choice(second, first))?;
                }
                let step = |left, (operator, right): &(_, Node)| apply(*operator, left, self.value(right)?);
                rest.iter().try_fold(self.value(first)?, step)?
            }
            NodeKind::Member { .. } | NodeKind::Conditional { .. } => return Err(beyond_conditions()),
        })
    }

    fn call(&self, name: &str, arguments: &[Node]) -> Result<Value, String> {
        let texts = arguments.iter().map(|node| Ok(self.value(node)?.text())).collect::<Result<Vec<_>, String>>()?;
        Ok(match (name, texts.as_slice()) {
            ("str:contains", [text, part]) => Value::Truth(text.contains(part)),
            ("str:startsWith", [text, part]) => Value::Truth(text.starts_with(part)),
            ("str:endsWith", [text, part]) => Value::Truth(text.ends_with(part)),
            ("str:toLower", [text]) => Value::Text(text.to_lowercase()),
            ("str:toUpper", [text]) => Value::Text(text.to_uppercase()),
            ("str:trim", [text]) => Value::Text(text.trim().to_owned()),
            _ => return Err(format!("A condition cannot call {name} with these arguments. It has {FUNCTIONS}.")),
        })
    }

    /// A misspelt status would never match, and nobody would notice until an event was missed.
    fn check_choice(&self, name: &Node, literal: &Node) -> Result<(), String> {
        let (NodeKind::Name(name), NodeKind::Literal(Literal::String(text))) = (&name.kind, &literal.kind) else {
            return Ok(());
        };
        let choices = self.event.choices(name);
        if choices.is_empty() || text.is_empty() || choices.contains(&text.as_str()) {
            return Ok(());
        }
        Err(format!("{name} is never '{text}'. It is one of: {}.", choices.join(", ")))
    }
}

fn apply(operator: BinaryOperator, left: Value, right: Value) -> Result<Value, String> {
    let test: fn(Ordering) -> bool = match operator {
        BinaryOperator::And => return Ok(Value::Truth(left.truth()? & right.truth()?)),
        BinaryOperator::Or => return Ok(Value::Truth(left.truth()? | right.truth()?)),
        BinaryOperator::Equal => Ordering::is_eq,
        BinaryOperator::NotEqual => Ordering::is_ne,
        BinaryOperator::Less => Ordering::is_lt,
        BinaryOperator::LessOrEqual => Ordering::is_le,
        BinaryOperator::Greater => Ordering::is_gt,
        BinaryOperator::GreaterOrEqual => Ordering::is_ge,
        _ => return Err(beyond_conditions()),
    };
    Ok(Value::Truth(test(compare(&left.text(), &right.text()))))
}

fn compare(left: &str, right: &str) -> Ordering {
    // An id can read as a number, of which a float keeps too little.
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite() && text.len() < 32);
    let of_numbers = number(left).zip(number(right)).and_then(|(left, right)| left.partial_cmp(&right));
    of_numbers.unwrap_or_else(|| left.cmp(right))
}

fn beyond_conditions() -> String {
    "A condition can compare values and join the comparisons with &&, || and !. It does no arithmetic.".to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENT: EventKind = EventKind::JobStatusChanged;

    #[test]
    fn conditions_compare_text_and_numbers() {
        let values = [("TO_STATUS", "ACTIVE"), ("JOB_NAME", "Nightly load"), ("TRIGGERED_COUNT", "10")];
        let values = values.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
        for (condition, expected) in [
            (" ", true),
            ("${TO_STATUS == 'ACTIVE'}", true),
            ("${TO_STATUS eq 'INACTIVE' or TRIGGERED_COUNT > 9}", true),
            ("${TO_STATUS != 'INACTIVE' && TRIGGERED_COUNT <= -9.5}", false),
            ("${!str:startsWith(str:toLower(JOB_NAME), 'night')}", false),
            ("${not empty JOB_NAME}", true),
        ] {
            assert_eq!(holds(condition, EVENT, &values), Ok(expected), "{condition}");
        }
    }

    #[test]
    fn mistakes_are_found_even_in_a_part_that_would_not_matter() {
        for (condition, part) in [
            ("TO_STATUS == 'ACTIVE'", "inside one ${"),
            ("${true || STATUS == 'ACTIVE'}", "no value named STATUS"),
            ("${'ACTIV' == TO_STATUS}", "never 'ACTIV'"),
            ("${JOB_NAME}", "true or false"),
            ("${record:value('/a') == 1}", "cannot call record:value"),
            ("${TRIGGERED_COUNT + 1 > 2}", "no arithmetic"),
        ] {
            assert!(check(condition, EVENT).unwrap_err().contains(part), "{condition}");
        }
    }
}

//! Turns the syntax tree into operations.

use std::borrow::Cow;

use millrace_model::expression::{Literal, Node, NodeKind, Part, Template};
use millrace_model::{ConstantDefinition, Scope};

use super::functions::{self, Argument, Function, Needs};
use super::operation::Operation;
use super::{CompileError, Context, Environment, Frame};
use crate::{Type, Value};

/// Parameters that use parameters could otherwise multiply an expression's size and depth without end.
const MAX_OPERATIONS: usize = 100_000;
const MAX_DEPTH: usize = 150;

/// For settings that are read at the start. Times count seconds.
const UNITS: [(&str, i32); 6] =
    [("HOURS", 3600), ("MINUTES", 60), ("SECONDS", 1), ("KB", 1000), ("MB", 1_000_000), ("GB", 1_000_000_000)];

/// The list that an aggregation combines.
const FIELDS: &str = "fields";

/// The names that an expression may use beside its pipeline's parameters.
pub fn constants() -> Vec<ConstantDefinition> {
    let types = Type::ALL.iter().map(|&value_type| type_constant(value_type));
    let everywhere = ["NULL"].into_iter().chain(types).map(|name| (name, None));
    let scoped =
        UNITS.map(|(name, _)| (name, Some(Scope::Start))).into_iter().chain([(FIELDS, Some(Scope::Aggregation))]);
    everywhere.chain(scoped).map(|(name, only_in)| ConstantDefinition { name: name.to_owned(), only_in }).collect()
}

fn type_constant(value_type: Type) -> &'static str {
    if value_type == Type::Integer { "NUMBER" } else { value_type.name() }
}

/// What an expression's result may depend on.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Reads {
    pub record: bool,
    pub time: bool,
    pub varying: bool,
}

type Compiled<T = Operation> = Result<T, CompileError>;

pub(super) struct Compiler<'a> {
    environment: &'a Environment,
    scope: Scope,
    pub reads: Reads,
    /// The parameters whose values are being compiled.
    expanding: Vec<&'a str>,
    operations: usize,
    depth: usize,
}

impl<'a> Compiler<'a> {
    pub fn new(environment: &'a Environment, scope: Scope) -> Self {
        Compiler { environment, scope, reads: Reads::default(), expanding: Vec::new(), operations: 0, depth: 0 }
    }

    pub fn template(&mut self, text: &str) -> Compiled {
        let template =
            Template::parse(text).map_err(|error| CompileError { span: error.span, message: error.message })?;
        let parts = template.parts.iter().map(|part| match part {
            Part::Text(text) => Ok(Operation::Constant(text.as_str().into())),
            Part::Expression(node) => self.node(node),
        });
        Ok(match <[Operation; 1]>::try_from(parts.collect::<Compiled<Vec<_>>>()?) {
            Ok([only]) => only,
            Err(parts) => self.fold(Operation::Join(parts)),
        })
    }

    fn node(&mut self, node: &Node) -> Compiled {
        self.operations += 1;
        if self.operations > MAX_OPERATIONS || self.depth == MAX_DEPTH {
            return Err(refuse(node, "With its parameters, this expression is too large. Split it into steps"));
        }
        self.depth += 1;
        let operation = self.unfolded(node)?;
        self.depth -= 1;
        Ok(self.fold(operation))
    }

    fn unfolded(&mut self, node: &Node) -> Compiled {
        Ok(match &node.kind {
            NodeKind::Literal(literal) => Operation::Constant(match literal {
                Literal::Null => Value::NULL,
                Literal::Boolean(boolean) => (*boolean).into(),
                Literal::Integer(number) => (*number).into(),
                Literal::Float(number) => (*number).into(),
                Literal::String(text) => text.as_str().into(),
            }),
            NodeKind::Name(name) => self.name(node, name)?,
            NodeKind::Call { name, arguments } => self.call(node, name, arguments)?,
            NodeKind::Member { target, key } => match field_property(target, key) {
                Some("type") => Operation::TypeOf(self.node(target)?.into()),
                Some(_) => self.node(target)?,
                None => Operation::Member([self.node(target)?, self.node(key)?].into()),
            },
            NodeKind::Unary(operator, operand) => Operation::Unary(*operator, self.node(operand)?.into()),
            NodeKind::Chain(first, rest) => Operation::Chain(
                self.node(first)?.into(),
                rest.iter().map(|(operator, operand)| Ok((*operator, self.node(operand)?))).collect::<Compiled<_>>()?,
            ),
            NodeKind::Conditional { condition, then, otherwise } => {
                Operation::Conditional([self.node(condition)?, self.node(then)?, self.node(otherwise)?].into())
            }
        })
    }

    fn name(&mut self, node: &Node, name: &str) -> Compiled {
        if name == FIELDS && self.scope == Scope::Aggregation {
            self.reads.record = true;
            return Ok(Operation::Mapped);
        }
        if let Some((name, value)) = self.environment.parameters.get_key_value(name) {
            if self.expanding.contains(&name.as_str()) {
                return Err(refuse(node, format!("The value of {name} depends on itself")));
            }
            self.expanding.push(name);
            let expanded = self.template(value);
            self.expanding.pop();
            return expanded.map_err(|error| refuse(node, format!("In the parameter {name}: {error}")));
        }
        if let Some(value_type) = Type::ALL.iter().find(|&&value_type| type_constant(value_type) == name) {
            return Ok(Operation::Constant(value_type.name().into()));
        }
        // A parameter's value is itself a setting of the start, wherever the parameter is used.
        let has_units = self.scope == Scope::Start || !self.expanding.is_empty();
        match UNITS.iter().find(|(unit, _)| *unit == name) {
            Some((_, size)) if has_units => Ok(Operation::Constant((*size).into())),
            Some((_, size)) => {
                Err(refuse(node, format!("{name} is only for settings read at the start. Write {size}")))
            }
            None if name == "NULL" => Ok(Operation::Constant(Value::NULL)),
            None if name == "INTEGER" => Err(refuse(node, "The constant for the INTEGER type is NUMBER")),
            None => Err(refuse(node, format!("There is no parameter named {name}. Add it, or quote it as text"))),
        }
    }

    fn call(&mut self, node: &Node, name: &str, arguments: &[Node]) -> Compiled {
        let function = self.resolve(name, arguments.len()).map_err(|message| refuse(node, message))?;
        match function.needs {
            Needs::Nothing => {}
            Needs::Chance | Needs::Metric => self.reads.varying = true,
            Needs::Time => self.reads.time = true,
            Needs::Record | Needs::Field | Needs::Mapped | Needs::Drift | Needs::Alert => self.reads.record = true,
        }
        let arguments = function.parameters.iter().zip(arguments).map(|(parameter, node)| {
            let operation = self.node(node)?;
            let prepared = match (parameter.prepare, &operation) {
                (Some(prepare), Operation::Constant(Value::String(text))) if !text.is_empty() => match prepare(text) {
                    Ok(prepared) => Some(prepared),
                    // Data Collector finds the fault only if a record reaches the call.
                    Err(_) if self.environment.lenient => None,
                    Err(error) => return Err(refuse(node, error.to_string())),
                },
                _ => None,
            };
            Ok(Argument { operation, prepared })
        });
        let arguments: Vec<_> = arguments.collect::<Compiled<_>>()?;
        Ok(match (function.name, arguments.first().and_then(Argument::constant_path)) {
            ("record:value", Some(path)) => Operation::Field(path.clone()),
            _ => Operation::Call(function, arguments),
        })
    }

    fn resolve(&self, name: &str, arguments: usize) -> Result<&'static Function, String> {
        let function = functions::named(name)?;
        if function.parameters.len() != arguments {
            let names: Vec<_> = function.parameters.iter().map(|parameter| parameter.name).collect();
            return Err(format!("{name} has the wrong number of arguments. Write {name}({})", names.join(", ")));
        }
        let place = match function.needs.scope() {
            needed if self.scope.provides(needed) => return Ok(function),
            Scope::PathTemplate => "in a folder's template",
            Scope::Field => "on a field, as in `/*[${…}]`",
            Scope::Aggregation => "in a Field Mapper's aggregation",
            Scope::Metric => "in a metric rule",
            Scope::Drift => "in a drift rule's condition",
            Scope::Alert => "in the alert text of a data or drift rule",
            Scope::Record if self.scope == Scope::Metric => "where there is a record, and a metric rule has none",
            Scope::Start | Scope::Record => "where there is a record, and this setting is read before the first one",
        };
        Err(format!("{name} works only {place}"))
    }

    /// An operation that fails is kept, since no record may ever reach it.
    fn fold(&self, operation: Operation) -> Operation {
        let frame = Frame { environment: self.environment, context: Context::start() };
        match operation.is_foldable().then(|| operation.evaluate(&frame).map(Cow::into_owned)) {
            // A borrowed MAP is taken to be the record's, and becomes a LIST_MAP.
            Some(Ok(value)) if !matches!(value, Value::Map(_)) => Operation::Constant(value),
            _ => operation,
        }
    }
}

/// In Data Collector, the items of a list or a map are field objects, which `.value` and `.type` open.
fn field_property<'k>(target: &Node, key: &'k Node) -> Option<&'k str> {
    let NodeKind::Literal(Literal::String(property)) = &key.kind else { return None };
    let is_property = matches!(property.as_str(), "type" | "value" | "valueAsMap" | "valueAsListMap" | "valueAsList");
    let is_field = || match &target.kind {
        NodeKind::Member { target, key } => field_property(target, key).is_none(),
        NodeKind::Call { name, .. } => {
            matches!(name.as_str(), "f:parent" | "f:getSiblingWithName" | "collection:get" | "sum" | "min" | "max")
        }
        _ => false,
    };
    (is_property && is_field()).then_some(property)
}

fn refuse(node: &Node, message: impl Into<String>) -> CompileError {
    CompileError { span: node.span.clone(), message: message.into() }
}

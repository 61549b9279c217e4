//! The syntax tree of one `${…}`.

use std::ops::Range;

#[derive(Debug, Clone, PartialEq)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Range<usize>,
    /// The levels of nodes from this one down. The parser bounds it, so that walking a tree may recurse.
    pub(super) height: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum NodeKind {
    Literal(Literal),
    Name(String),
    Call {
        name: String,
        arguments: Vec<Node>,
    },
    /// `target[key]`, or `target.key` with the key as a string.
    Member {
        target: Box<Node>,
        key: Box<Node>,
    },
    Unary(UnaryOperator, Box<Node>),
    /// Operators of one precedence, applied from the left. Flat, so that a long `a || b || …` is not deep.
    Chain(Box<Node>, Vec<(BinaryOperator, Node)>),
    Conditional {
        condition: Box<Node>,
        then: Box<Node>,
        otherwise: Box<Node>,
    },
}

impl NodeKind {
    pub(super) fn children(&self) -> Vec<&Node> {
        match self {
            NodeKind::Literal(_) | NodeKind::Name(_) => Vec::new(),
            NodeKind::Call { arguments, .. } => arguments.iter().collect(),
            NodeKind::Member { target, key } => vec![target, key],
            NodeKind::Unary(_, operand) => vec![operand],
            NodeKind::Chain(first, rest) => [&**first].into_iter().chain(rest.iter().map(|(_, node)| node)).collect(),
            NodeKind::Conditional { condition, then, otherwise } => vec![condition, then, otherwise],
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Literal {
    Null,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    String(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Not,
    Empty,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BinaryOperator {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl BinaryOperator {
    /// Higher binds tighter.
    pub(super) fn precedence(self) -> u8 {
        use BinaryOperator::*;
        match self {
            Or => 0,
            And => 1,
            Equal | NotEqual => 2,
            Less | LessOrEqual | Greater | GreaterOrEqual => 3,
            Add | Subtract => 4,
            Multiply | Divide | Remainder => 5,
        }
    }
}

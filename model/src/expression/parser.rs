//! Builds the tree of one `${…}` by precedence climbing.

use std::ops::Range;

use super::lexer::{Token, next_token};
use super::{BinaryOperator, Literal, Node, NodeKind, OPENER, SyntaxError, UnaryOperator};

/// Keeps the parser, and whatever walks its trees, within a small stack.
pub(super) const MAX_DEPTH: usize = 100;

type Parsed<T = Node> = Result<T, SyntaxError>;

/// Parses the `${…}` that starts at `start`, and tells where it ends.
pub(super) fn parse_part(text: &str, start: usize) -> Parsed<(Node, usize)> {
    let consumed = start + OPENER.len();
    let (token, span) = next_token(text, consumed)?;
    let mut parser = Parser { text, token, span, consumed, depth: 0 };
    let node = parser.conditional()?;
    // What follows the brace is plain text, so the parser must not advance past it.
    match parser.token {
        Token::Mark('}') => Ok((node, parser.span.end)),
        Token::End => Err(SyntaxError::new(start..text.len(), "This `${` lacks its closing `}`")),
        _ => Err(parser.expected("an operator or `}`")),
    }
}

struct Parser<'a> {
    text: &'a str,
    token: Token,
    span: Range<usize>,
    /// The end of the token before the current one.
    consumed: usize,
    depth: usize,
}

impl Parser<'_> {
    fn conditional(&mut self) -> Parsed {
        let start = self.span.start;
        let condition = self.chains(0)?;
        if !self.accept('?')? {
            return Ok(condition);
        }
        let then = self.nested(Self::conditional)?.into();
        self.expect(':')?;
        let otherwise = self.nested(Self::conditional)?.into();
        self.node(start, NodeKind::Conditional { condition: condition.into(), then, otherwise })
    }

    /// Operands joined by operators of precedence `lowest` or higher.
    fn chains(&mut self, lowest: u8) -> Parsed {
        let start = self.span.start;
        let mut node = self.unary()?;
        while let Some(level) = self.operator().map(BinaryOperator::precedence).filter(|level| *level >= lowest) {
            let mut rest = Vec::new();
            while let Some(operator) = self.operator().filter(|operator| operator.precedence() == level) {
                self.advance()?;
                rest.push((operator, self.nested(|parser| parser.chains(level + 1))?));
            }
            node = self.node(start, NodeKind::Chain(node.into(), rest))?;
        }
        Ok(node)
    }

    fn unary(&mut self) -> Parsed {
        let start = self.span.start;
        let operator = match self.token {
            Token::Unary(operator) => operator,
            Token::Binary(BinaryOperator::Subtract) => UnaryOperator::Negate,
            _ => return self.members(),
        };
        self.advance()?;
        let operand = self.nested(Self::unary)?;
        self.node(start, NodeKind::Unary(operator, operand.into()))
    }

    fn members(&mut self) -> Parsed {
        let start = self.span.start;
        let mut node = self.primary()?;
        loop {
            let key = if self.accept('[')? {
                self.enclosed(']')?
            } else if !self.accept('.')? {
                return Ok(node);
            } else if self.token == Token::Name {
                self.leaf(NodeKind::Literal(Literal::String(self.written().to_owned())))?
            } else {
                return Err(self.expected("a name"));
            };
            node = self.node(start, NodeKind::Member { target: node.into(), key: key.into() })?;
        }
    }

    fn primary(&mut self) -> Parsed {
        match &self.token {
            Token::Literal(literal) => self.leaf(NodeKind::Literal(literal.clone())),
            Token::Name => self.leaf(NodeKind::Name(self.written().to_owned())),
            Token::Function => self.call(),
            Token::Mark('(') => {
                self.advance()?;
                self.enclosed(')')
            }
            _ => Err(self.expected("a value")),
        }
    }

    fn call(&mut self) -> Parsed {
        let (start, name) = (self.span.start, self.written().to_owned());
        self.advance()?;
        self.expect('(')?;
        let mut arguments = Vec::new();
        while !self.accept(')')? {
            if !arguments.is_empty() && !self.accept(',')? {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.nested(Self::conditional)?);
        }
        self.node(start, NodeKind::Call { name, arguments })
    }

    fn enclosed(&mut self, closer: char) -> Parsed {
        let node = self.nested(Self::conditional)?;
        self.expect(closer)?;
        Ok(node)
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_DEPTH {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let node = parse(self);
        self.depth -= 1;
        node
    }

    /// A node made of the current token alone.
    fn leaf(&mut self, kind: NodeKind) -> Parsed {
        let start = self.span.start;
        self.advance()?;
        self.node(start, kind)
    }

    fn node(&self, start: usize, kind: NodeKind) -> Parsed {
        let height = 1 + kind.children().iter().map(|child| child.height).max().unwrap_or(0);
        if height > MAX_DEPTH {
            return Err(self.too_deep());
        }
        Ok(Node { kind, span: start..self.consumed, height })
    }

    fn operator(&self) -> Option<BinaryOperator> {
        match self.token {
            Token::Binary(operator) => Some(operator),
            _ => None,
        }
    }

    fn written(&self) -> &str {
        &self.text[self.span.clone()]
    }

    fn advance(&mut self) -> Parsed<()> {
        self.consumed = self.span.end;
        (self.token, self.span) = next_token(self.text, self.consumed)?;
        Ok(())
    }

    fn accept(&mut self, mark: char) -> Parsed<bool> {
        let found = self.token == Token::Mark(mark);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, mark: char) -> Parsed<()> {
        if self.accept(mark)? { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    fn expected(&self, wanted: &str) -> SyntaxError {
        let message = match self.token {
            Token::End => format!("Expected {wanted}, but the text ends here"),
            _ => format!("Expected {wanted}, but found `{}`", self.written()),
        };
        SyntaxError::new(self.span.clone(), message)
    }

    fn too_deep(&self) -> SyntaxError {
        SyntaxError::new(self.span.clone(), format!("This is nested more than {MAX_DEPTH} deep. Split it into steps"))
    }
}

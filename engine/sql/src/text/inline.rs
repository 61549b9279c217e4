//! The pipeline's own SQL functions, whose bodies are written in place of their calls.

use crate::dialect::Dialect;
use crate::dialect::lexer::{Class, Token, tokens};

pub struct Inline {
    pub name: String,
    pub parameters: Vec<String>,
    pub body: String,
}

/// `sql` has been rendered, so its quotes and parentheses are closed.
pub fn expand(sql: &str, functions: &[Inline], dialect: Dialect) -> Result<String, String> {
    expand_tokens(&tokens(sql, dialect).unwrap_or_default(), functions, dialect)
}

fn expand_tokens(mut rest: Tokens<'_>, functions: &[Inline], dialect: Dialect) -> Result<String, String> {
    let mut sql = String::new();
    while let Some((first, after)) = rest.split_first() {
        let function = functions.iter().find(|function| first.is(&function.name) && !sql.ends_with('.'));
        let Some((function, (arguments, after_call))) = function.and_then(|it| Some((it, arguments(after)?))) else {
            sql.push_str(first.text);
            rest = after;
            continue;
        };
        let Inline { name, parameters, body } = function;
        if arguments.len() != parameters.len() {
            return Err(format!("{name} takes these arguments: {}.", parameters.join(", ")));
        }
        let arguments = arguments.into_iter().map(|it| expand_tokens(it, functions, dialect));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let filled = |token: Token| match parameters.iter().position(|parameter| token.is(parameter)) {
            Some(at) => format!("({})", arguments[at].trim()),
            None => token.text.to_owned(),
        };
        sql += &format!("({})", tokens(body, dialect).unwrap_or_default().into_iter().map(filled).collect::<String>());
        rest = after_call;
    }
    Ok(sql)
}

type Tokens<'a> = &'a [Token<'a>];

/// If the tokens start with a list in parentheses: its items, and what follows it.
fn arguments(tokens: Tokens<'_>) -> Option<(Vec<Tokens<'_>>, Tokens<'_>)> {
    let opening = tokens.iter().position(|token| token.class != Class::Gap).filter(|at| tokens[*at].is("("))?;
    let (mut items, mut start, mut depth) = (Vec::new(), opening + 1, 0);
    for (at, token) in tokens.iter().enumerate().skip(start) {
        match token.text {
            "(" | "[" => depth += 1,
            ")" | "]" if depth > 0 => depth -= 1,
            "," | ")" if depth == 0 => {
                items.extend(Some(&tokens[start..at]).filter(|item| item.iter().any(|it| it.class != Class::Gap)));
                start = at + 1;
                if token.is(")") {
                    return Some((items, &tokens[start..]));
                }
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_replaced_also_within_calls_but_not_within_text() {
        let parameters = vec!["price".to_owned(), "rate".to_owned()];
        let net = [Inline { name: "net".to_owned(), parameters, body: "price * (1 - RATE)".to_owned() }];
        let expanded = |sql| expand(sql, &net, Dialect::Postgres);
        assert_eq!(
            expanded("NET(net(a, f(b, c)), 0.1) || 'net(1, 2)' || net").unwrap(),
            "((((a) * (1 - (f(b, c))))) * (1 - (0.1))) || 'net(1, 2)' || net"
        );
        assert_eq!(expanded("net(1)").unwrap_err(), "net takes these arguments: price, rate.");
    }
}

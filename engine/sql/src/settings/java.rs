//! Reading the Java function of an export.

use fancy_regex::{Captures, Regex};

use crate::dialect::is_word;

/// A static method.
pub struct Method {
    pub class: String,
    /// Each with its SQL type.
    pub parameters: Vec<(String, &'static str)>,
    pub returns: &'static str,
    body: String,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is ours")
}

pub fn without_comments(source: &str) -> String {
    regex(r"(?s)/\*.*?\*/|//[^\n]*").replace_all(source, " ").into_owned()
}

impl Method {
    /// None if the source lacks it, or if it has a type that is not known here.
    pub fn find(source: &str, name: &str) -> Option<Self> {
        let code = without_comments(source);
        let class = regex(r"\bclass\s+(\w+)").captures(code.as_str()).ok()??[1].to_owned();
        let signature = format!(r"\bstatic\s+(\w+)\s+{}\s*\(([^)]*)\)[^{{]*\{{([^}}]*)", fancy_regex::escape(name));
        let found = regex(&signature).captures(code.as_str()).ok()??;
        let parameter = |text: &str| {
            let (java_type, name) = text.trim().trim_start_matches("final ").split_once(char::is_whitespace)?;
            Some((name.trim().to_owned(), sql_type(java_type)?))
        };
        let parameters =
            found[2].split(',').filter(|it| !it.trim().is_empty()).map(parameter).collect::<Option<_>>()?;
        Some(Self { class, parameters, returns: sql_type(&found[1])?, body: found[3].to_owned() })
    }

    /// The same in SQL, if it does nothing but arithmetic on doubles.
    pub fn as_sql(&self) -> Option<String> {
        let is_double = self.returns == "DOUBLE" && self.parameters.iter().all(|(_, sql_type)| *sql_type == "DOUBLE");
        let mut known: Vec<_> =
            self.parameters.iter().map(|(name, _)| (name.as_str(), format!("CAST({name} AS DOUBLE)"))).collect();
        for statement in self.body.split(';').map(str::trim).filter(|_| is_double) {
            if let Some(result) = statement.strip_prefix("return") {
                return arithmetic(result, &known);
            }
            let (name, value) = statement.strip_prefix("double ")?.split_once('=')?;
            known.push((Some(name.trim()).filter(|name| is_word(name))?, format!("({})", arithmetic(value, &known)?)));
        }
        None
    }
}

fn arithmetic(java: &str, known: &[(&str, String)]) -> Option<String> {
    // Java divides one whole number by another without a fraction, and `--` would be a comment to SQL.
    let is_unlike =
        regex(r"[^\w\s.+*/()-]|--|\+\+|\d\W*/\W*\d|\.(?!\d)|\b0\d|\b\d[\d.]*[a-zA-Z_]").is_match(java).ok()?;
    let mut is_known = true;
    let sql = regex(r"[A-Za-z_]\w*").replace_all(java.trim(), |name: &Captures<str>| {
        let value = known.iter().rfind(|(own, _)| *own == &name[0]).map(|(_, sql)| sql.clone());
        is_known &= value.is_some();
        value.unwrap_or_default()
    });
    (is_known && !is_unlike).then(|| sql.into_owned())
}

fn sql_type(java_type: &str) -> Option<&'static str> {
    Some(match java_type.to_lowercase().as_str() {
        "double" => "DOUBLE",
        "float" => "FLOAT",
        "short" | "int" | "integer" | "long" => "NUMBER",
        "string" => "VARCHAR",
        "boolean" => "BOOLEAN",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn as_sql(body: &str) -> Option<String> {
        Method::find(&format!("class A {{ public static double f(double x) {{ {body} }} }}"), "f")?.as_sql()
    }

    #[test]
    fn only_plain_arithmetic_on_doubles_becomes_sql() {
        let sql = as_sql("double half = x / 2; /* rounded later */ return (1.5 - half);");
        assert_eq!(sql.as_deref(), Some("(1.5 - (CAST(x AS DOUBLE) / 2))"));
        for body in
            ["return x * (1 / 2);", "return Math.abs(x);", "return x % 2;", "return x--;", "return 010;", "return y;"]
        {
            assert_eq!(as_sql(body), None, "{body}");
        }
    }
}

//! A pipeline's own functions.

use millrace_stage::{Choice, Context, Form, LongText};

use crate::dialect::{Dialect, is_word};
use crate::fault::{Fault, Result};
use crate::text::{Inline, Template, Use};

#[derive(Form)]
pub struct Function {
    /// What SQL calls it.
    #[setting(required, example = "net_price")]
    name: String,
    /// The body of an SQL function is written in place of each call. One in Java is a temporary function of Snowflake.
    #[setting(default = "sql")]
    language: Language,
    /// Their names, with commas between. For Java, each is followed by its SQL type.
    #[setting(example = "price, discount")]
    arguments: String,
    /// The SQL type of the result.
    #[setting(required, when(language = "java"), example = "DOUBLE")]
    returns: String,
    /// The class and its static method.
    #[setting(required, when(language = "java"), example = "Prices.net")]
    handler: String,
    /// An expression of the arguments, or the source of the class.
    #[setting(required, example = "price * (1 - discount)")]
    body: LongText,
}

#[derive(Clone, Copy, Choice)]
enum Language {
    #[choice(label = "SQL")]
    Sql,
    Java,
}

/// Those to write in place, and the statements that define the others.
pub fn sorted(functions: &[Function], dialect: Dialect) -> Result<(Vec<Inline>, Vec<String>)> {
    let (mut inline, mut definitions) = (Vec::new(), Vec::new());
    for (at, Function { name, language, arguments, returns, handler, body }) in functions.iter().enumerate() {
        let fault = |field: &str, message: &str| Fault::at(format!("functions[{at}].{field}"), message);
        let checked = |field: &str, sql: &str| {
            let template = Template::read(&sql.replace("${", "${'$'}{").into(), &Context::default());
            let template = template.map_err(|error| fault(field, &error.message))?;
            template.render(dialect, Use::Value, &[]).map_err(|reason| fault(field, &reason))
        };
        if !is_word(name) {
            return Err(fault("name", "A name has only letters, digits and _."));
        }
        match language {
            Language::Sql => {
                let parameters = arguments.split(',').map(str::trim).filter(|it| !it.is_empty());
                let parameters: Vec<_> = parameters.map(str::to_owned).collect();
                if !parameters.iter().all(|parameter| is_word(parameter)) {
                    return Err(fault("arguments", "Write only their names, with commas between."));
                }
                inline.push(Inline { name: name.clone(), parameters, body: checked("body", &body.0)? });
            }
            Language::Java if dialect == Dialect::Snowflake => definitions.push(format!(
                "CREATE OR REPLACE TEMPORARY FUNCTION {name}{} RETURNS {} LANGUAGE JAVA HANDLER = {} AS {}",
                checked("arguments", &format!("({arguments})"))?,
                checked("returns", returns)?,
                dialect.text(handler),
                dialect.text(&body.0),
            )),
            Language::Java => return Err(fault("language", "Only Snowflake runs Java. Write the function in SQL.")),
        }
    }
    Ok((inline, definitions))
}

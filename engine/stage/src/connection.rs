//! Connection types: settings that stages share, and that an engine can try by themselves.

use millrace_model::connection::{self, ConnectionDefinition};
use millrace_model::{Kind, Settings, Stage};

use crate::form::{FormBuilder, FormReader, Setting};
use crate::streamsets::{Names, Translation};
use crate::{Context, Form, Json, SettingError};

/// The setting in which a stage chooses its connection.
const CHOICE: &str = "connection";

/// Implemented on a settings struct, whose doc comment is the summary. Its methods block, and give up on `context.stop`.
pub trait ConnectionType: Form {
    const TYPE: &'static str;
    const LABEL: &'static str;
    /// What [`Self::contents`] are, as in `Tables`.
    const CONTENTS: &'static str;

    /// Logs in, and tells what answered.
    fn test(&self, context: &Context) -> Result<String, SettingError>;

    /// At most `limit`, in order. Each is a path, such as a schema and a table.
    fn contents(&self, limit: usize, context: &Context) -> Result<Vec<Vec<String>>, SettingError>;

    /// An origin that reads one of the contents, without the connection's settings.
    fn reader(item: &[String]) -> Stage;
}

type Trial<T> = Result<T, SettingError>;

/// One connection type, with its Rust type erased.
#[derive(Clone)]
pub struct ConnectionEntry {
    pub definition: ConnectionDefinition,
    pub test: fn(&Settings, &Context) -> Trial<String>,
    pub contents: fn(&Settings, usize, &Context) -> Trial<Paths>,
    pub reader: fn(&[String]) -> Stage,
}

type Paths = Vec<Vec<String>>;

impl ConnectionEntry {
    pub fn of<C: ConnectionType>() -> Self {
        Self {
            definition: ConnectionDefinition {
                connection_type: C::TYPE.to_owned(),
                label: C::LABEL.to_owned(),
                summary: C::HELP.to_owned(),
                contents: C::CONTENTS.to_owned(),
                fields: C::fields(),
            },
            test: |settings, context| C::from_settings(settings, context)?.test(context),
            contents: |settings, limit, context| C::from_settings(settings, context)?.contents(limit, context),
            reader: C::reader,
        }
    }
}

/// To flatten into a stage's form: the choice of a connection and, while none is chosen, a connection's settings.
pub struct Connected<C>(pub C);

impl<C: ConnectionType> Connected<C> {
    /// `names` are those of StreamSets' `connectionSelection`. `typed` maps the settings where that is `MANUAL`.
    pub fn translate(from: &mut Translation, names: impl Names, typed: impl FnOnce(&mut Translation)) {
        match from.get_text(names, "").as_str() {
            "" | "MANUAL" => typed(from),
            chosen => from.set(CHOICE, chosen),
        }
    }
}

impl<C: ConnectionType> Form for Connected<C> {
    const HELP: &'static str = C::HELP;

    fn declare(form: &mut FormBuilder) {
        let help = "One that the hub keeps. Without one, the settings are given here.";
        let kind = Kind::Connection { connection_type: C::TYPE.to_owned() };
        form.field::<Unfilled>(CHOICE, "Connection", help).of_kind(kind).default("".into()).address();
        form.flatten::<C>().when(CHOICE, "".into());
    }

    fn read(reader: &FormReader<'_>) -> Result<Self, SettingError> {
        let Unfilled = reader.get(CHOICE)?;
        C::read(reader).map(Self)
    }
}

/// An engine puts a connection's values in place of the choice before it builds the stage, so none may be left.
struct Unfilled;

impl Setting for Unfilled {
    fn kind() -> Kind {
        Kind::Text
    }

    fn read(value: &Json, _: &Kind, _: &Context) -> Result<Self, SettingError> {
        let message = match value.as_str().and_then(connection::referenced_id) {
            Some(_) => "This connection is kept by a hub. Run the pipeline there, or give the stage its own settings.",
            None => "This is not a connection.",
        };
        Err(SettingError::new("", message))
    }

    fn blank() -> Option<Self> {
        Some(Self)
    }
}

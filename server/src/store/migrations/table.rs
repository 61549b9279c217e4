//! The few kinds of column that behave alike on every database, and a short way to declare a table of them.

use sea_orm::sea_query::{ColumnDef, ForeignKey, Index, Table, TableCreateStatement};
use sea_orm::{DbBackend, DbErr};
use sea_orm_migration::SchemaManager;

type Name = &'static str;

#[derive(Clone, Copy)]
pub enum Kind {
    /// An id, a hash or a word of the hub's own.
    Key,
    /// Text that is short enough to index.
    Line,
    /// Text or JSON of any length.
    Text,
    /// A count, or a time in milliseconds.
    Number,
    /// A measurement.
    Real,
    Flag,
}

pub struct NewTable<'a> {
    manager: &'a SchemaManager<'a>,
    name: Name,
    statement: TableCreateStatement,
    indexes: Vec<(&'static [Name], bool)>,
}

impl<'a> NewTable<'a> {
    pub fn new(manager: &'a SchemaManager<'a>, name: Name) -> Self {
        let mut statement = Table::create();
        // MariaDB cannot roll a schema back, so a migration that was cut short must be able to run again.
        statement.table(name).if_not_exists();
        if manager.get_database_backend() == DbBackend::MySql {
            statement.engine("InnoDB").character_set("utf8mb4").collate("utf8mb4_bin");
        }
        Self { manager, name, statement, indexes: Vec::new() }
    }

    /// The usual table: each row has an id and an organization.
    pub fn owned(manager: &'a SchemaManager<'a>, name: Name) -> Self {
        Self::new(manager, name).columns(Kind::Key, &["id", "organization_id"]).primary_key(&["id"])
    }

    pub fn columns(self, kind: Kind, names: &[Name]) -> Self {
        self.add(kind, names, ColumnDef::not_null)
    }

    pub fn optional(self, kind: Kind, names: &[Name]) -> Self {
        self.add(kind, names, ColumnDef::null)
    }

    /// A primary key that the database counts up.
    pub fn serial(self, name: Name) -> Self {
        self.add(Kind::Number, &[name], |column| column.not_null().auto_increment().primary_key())
    }

    pub fn primary_key(mut self, columns: &[Name]) -> Self {
        let mut key = Index::create();
        for column in columns {
            key.col(*column);
        }
        self.statement.primary_key(&mut key);
        self
    }

    /// Keeps the row that `column` names from being deleted.
    pub fn refers(mut self, column: Name, table: Name) -> Self {
        let name = format!("{}_{column}_fk", self.name);
        self.statement.foreign_key(ForeignKey::create().name(name).from(self.name, column).to(table, "id"));
        self
    }

    pub fn index(mut self, columns: &'static [Name]) -> Self {
        self.indexes.push((columns, false));
        self
    }

    pub fn unique(mut self, columns: &'static [Name]) -> Self {
        self.indexes.push((columns, true));
        self
    }

    /// For rows that change every second, in columns without an index. PostgreSQL then keeps room for each row's next
    /// version on its page, so that neither the table nor its indexes swell between two vacuums.
    pub fn often_rewritten(mut self) -> Self {
        if self.manager.get_database_backend() == DbBackend::Postgres {
            self.statement.extra("WITH (fillfactor = 40)");
        }
        self
    }

    pub async fn create(self) -> Result<(), DbErr> {
        self.manager.create_table(self.statement).await?;
        for (columns, is_unique) in self.indexes {
            let name = format!("{}_{}", self.name, columns.join("_"));
            let mut index = Index::create();
            index.name(&name).table(self.name);
            for column in columns {
                index.col(*column);
            }
            if is_unique {
                index.unique();
            }
            if !self.manager.has_index(self.name, &name).await? {
                self.manager.create_index(index).await?;
            }
        }
        Ok(())
    }

    fn add(mut self, kind: Kind, names: &[Name], finish: fn(&mut ColumnDef) -> &mut ColumnDef) -> Self {
        for name in names {
            let mut column = ColumnDef::new(*name);
            match kind {
                Kind::Key => column.string_len(64),
                Kind::Line => column.string_len(255),
                Kind::Text if self.manager.get_database_backend() == DbBackend::MySql => column.custom("LONGTEXT"),
                Kind::Text => column.text(),
                Kind::Number => column.big_integer(),
                Kind::Real => column.double(),
                Kind::Flag => column.boolean(),
            };
            self.statement.col(finish(&mut column));
        }
        self
    }
}

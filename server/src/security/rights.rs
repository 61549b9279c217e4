//! The roles of a user, and the groups through which things are shared with them.

use millrace_protocol::{Role, Roles};
use sea_orm::{ColumnTrait, Condition, ConnectionTrait, EntityTrait, QueryFilter, QuerySelect, QueryTrait};

use super::entities::{group, membership, user};
use crate::error::{Error, Result};
use crate::store::{Tx, decode};

#[derive(Debug, Clone, Default)]
pub struct Rights {
    /// The user's, for refusals. These also reach others, as in the history of a schedule.
    pub name: String,
    pub is_active: bool,
    /// With all that they include. A deactivated user has none.
    pub roles: Roles,
    /// The ids of the user and of their groups. An administrator's groups are not looked up.
    pub parties: Vec<String>,
    pub is_system_administrator: bool,
}

impl Rights {
    pub async fn of(database: &impl ConnectionTrait, organization: &str, user: &str) -> Result<Self> {
        let row = user::Entity::find_by_id(user).filter(user::Column::OrganizationId.eq(organization));
        let Some(row) = row.one(database).await? else { return Ok(Self::default()) };
        if !row.is_active {
            return Ok(Self { name: row.name, ..Self::default() });
        }
        let (mut roles, mut parties): (Roles, _) = (decode(&row.roles)?, vec![row.id]);
        if !roles.contains(&Role::OrganizationAdministrator) {
            let joined = membership::Entity::find().filter(membership::Column::UserId.eq(user));
            let joined = joined.select_only().column(membership::Column::GroupId).into_query();
            let is_theirs =
                Condition::any().add(group::Column::IsEveryone.eq(true)).add(group::Column::Id.in_subquery(joined));
            let groups = group::Entity::find().filter(group::Column::OrganizationId.eq(organization));
            for group in groups.filter(is_theirs).all(database).await? {
                roles.extend(decode::<Roles>(&group.roles)?);
                parties.push(group.id);
            }
        }
        let (roles, is_system_administrator) = (Role::with_included(roles), row.is_system_administrator);
        Ok(Self { name: row.name, is_active: true, roles, parties, is_system_administrator })
    }

    /// An administrator needs no permission.
    pub fn is_administrator(&self) -> bool {
        self.has(Role::OrganizationAdministrator)
    }

    pub fn has(&self, role: Role) -> bool {
        self.roles.contains(&role)
    }

    pub fn require(&self, role: Role) -> Result<()> {
        let (name, label) = (&self.name, role.label());
        match (self.has(role), self.is_active) {
            (true, _) => Ok(()),
            (false, true) => {
                Err(Error::forbidden(format!("This takes the role {label}, which {name} lacks. Ask an administrator.")))
            }
            (false, false) => Err(Error::forbidden(format!("This is done in the name of {name}, who is deactivated."))),
        }
    }
}

impl Tx {
    /// Those of the acting user, as they are now. The hub itself has an administrator's.
    pub async fn rights(&self) -> Result<&Rights> {
        let load = async || match &self.actor.user {
            Some(user) => Rights::of(self, &self.actor.organization, user).await,
            None => Ok(Rights { is_active: true, roles: Role::ALL.into(), ..Rights::default() }),
        };
        self.rights.get_or_try_init(load).await
    }
}

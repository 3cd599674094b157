//! Tenants, and which of them a request is for.

use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder};
use veinway_entities::tenant::{Column, Entity};
use veinway_model::{Action, Role, TenantId};

use super::{Grant, Tenants};
use crate::{Caller, Catalog, Code, Error, Result, Tenant};

/// An id has 16 bits for its tenant.
const MAX_TENANTS: i64 = (1 << 16) - 2;

/// Such a name is safe in a header, a claim and a folder's name, and has one spelling.
fn is_tenant_name(name: &str) -> bool {
    let is_allowed =
        |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte);
    (1..=63).contains(&name.len()) && name.bytes().all(is_allowed)
}

impl Catalog {
    /// The caller that a credential makes, in the tenant that it chose or else in its own.
    pub async fn admit(&self, grant: Grant, chosen: Option<&str>) -> Result<Caller> {
        let Grant { actor, role, tenants } = grant;
        if matches!(tenants, Tenants::Unnamed) && role != Role::Operator {
            self.ensure_sole_tenant().await?;
        }
        let name = match (chosen, &tenants) {
            (None, Tenants::Unnamed) => {
                return Ok(Caller { tenant: TenantId::DEFAULT, actor, role });
            }
            (None, Tenants::One(tenant)) => return Ok(Caller { tenant: *tenant, actor, role }),
            (None, Tenants::Named(names)) => names.first().map_or("", String::as_str),
            (Some(name), _) => name,
        };
        let is_granted = |tenant: &Tenant| match &tenants {
            _ if role == Role::Operator => true,
            Tenants::One(own) => *own == tenant.id,
            Tenants::Unnamed => tenant.id == TenantId::DEFAULT,
            Tenants::Named(names) => names.contains(&tenant.name),
        };
        // One message for both, so that it does not tell which tenants exist.
        let refusal = || {
            Error::new(
                Code::Forbidden,
                format!("the tenant `{name:.63}` does not exist, or this credential is not for it"),
            )
        };
        let tenant = self.tenant_named(name).await?.filter(is_granted).ok_or_else(refusal)?;
        Ok(Caller { tenant: tenant.id, actor, role })
    }

    /// Asks the record every time, so that a new tenant takes effect at once on every replica.
    async fn ensure_sole_tenant(&self) -> Result<()> {
        let others = Entity::find().filter(Column::Id.ne(TenantId::DEFAULT));
        match Box::pin(others.one(self.store.all_tenants())).await? {
            Some(_) => Err(Error::new(
                Code::Forbidden,
                "the token names no tenant, and this server has several; its operator must set \
                 --jwt-tenant-claim or --jwt-default-tenant",
            )),
            None => Ok(()),
        }
    }

    async fn tenant_named(&self, name: &str) -> Result<Option<Tenant>> {
        if !is_tenant_name(name) {
            return Ok(None);
        }
        Ok(Box::pin(Entity::find().filter(Column::Name.eq(name)).one(self.store.all_tenants()))
            .await?)
    }

    pub async fn own_tenant(&self, caller: &Caller) -> Result<Tenant> {
        self.store.head(caller.tenant).await
    }

    pub async fn tenants(&self, caller: &Caller) -> Result<Vec<Tenant>> {
        caller.authorize(Action::Operate)?;
        Ok(Entity::find().order_by_asc(Column::Id).all(self.store.all_tenants()).await?)
    }

    pub async fn create_tenant(&self, caller: &Caller, name: &str) -> Result<Tenant> {
        // The first tenant's lock puts these in turn, and its audit trail tells of them.
        let first = Caller { tenant: TenantId::DEFAULT, ..caller.clone() };
        let mut tx = self.store.write(&first, Action::CreateTenant).await?;
        if !is_tenant_name(name) {
            return Err(Error::bad_input(
                "name",
                "must be 1 to 63 lower-case letters, digits, `-` or `_`",
            ));
        }
        let all = tx.every_tenant().await?;
        if all.iter().any(|tenant| tenant.name == name) {
            return Err(Error::conflict(format!("the tenant `{name}` already exists")).at("name"));
        }
        let id = TenantId(all.iter().map(|tenant| tenant.id.0).max().unwrap_or_default() + 1);
        if id.0 > MAX_TENANTS {
            return Err(Error::conflict(format!("a store holds at most {MAX_TENANTS} tenants")));
        }
        let tenant = tx.add_tenant(id, name).await?;
        tx.note(id.0, name);
        tx.commit_with(tenant).await
    }
}

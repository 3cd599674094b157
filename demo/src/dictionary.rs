//! What people would have added to the crawled warehouse: descriptions, owners, tags, terms, rules.

use anyhow::{Context, Result};
use veinway_catalog::{Caller, Catalog, Classification, Label, NameQuery, Owner, Tag, Term};
use veinway_model::{
    AssetId, OwnerKind, TermStatus,
    input::*,
    quality::{Bounds, Check, Enum, Mask, Severity, Tolerance},
};

const DESCRIPTIONS: [(&str, &str); 14] = [
    ("ods.orders", "Every order, copied from the shop. 订单原始记录"),
    ("ods.orders.discount", "Taken off the whole order, not each item"),
    ("ods.customers", "Registered customers. 客户主数据"),
    ("ods.products", "商品目录"),
    ("dwd.user_orders", "Paid orders with their customer and product. 用户订单明细"),
    ("dwd.user_orders.customer_id", "下单客户"),
    ("dwd.user_orders.amount", "Price times quantity, less the discount"),
    ("dwd.user_orders.order_date", "The day of the order, in UTC"),
    ("dws.daily_sales", "按日期、地区和品类汇总的销售额"),
    ("dws.customer_value", "What each customer has spent so far"),
    ("ads.region_revenue", "Monthly revenue by region. 各地区月度收入"),
    ("ads.best_regions", "The three regions with the most revenue"),
    ("build_user_orders", "Joins paid orders to customers and products"),
    ("Sales overview", "Revenue by region and month, for the Monday meeting"),
];

const TEAMS: [(&str, &str, &[&str]); 2] = [
    (
        "data-platform",
        "Data Platform",
        &["ods.orders", "ods.customers", "ods.products", "dwd.user_orders"],
    ),
    (
        "analytics",
        "Analytics",
        &["dws.daily_sales", "dws.customer_value", "ads.region_revenue", "Sales overview"],
    ),
];

const TAGGED: [(&str, &[&str]); 4] = [
    ("public", &["ods.products"]),
    ("internal", &["ods.orders", "dwd.user_orders", "dws.daily_sales"]),
    ("PII", &["ods.customers.email", "ods.customers.phone", "ods.customers.name"]),
    ("certified", &["dwd.user_orders", "ads.region_revenue"]),
];

const DEFINED: [(&str, &[&str]); 2] = [
    ("Revenue", &["dwd.user_orders.amount", "dws.daily_sales.revenue", "ads.region_revenue"]),
    ("Paid order", &["dwd.user_orders"]),
];

struct Dictionary<'a> {
    catalog: &'a Catalog,
    caller: &'a Caller,
}

pub(crate) async fn fill(catalog: &Catalog, caller: &Caller) -> Result<()> {
    let dictionary = Dictionary { catalog, caller };
    for (name, text) in DESCRIPTIONS {
        catalog
            .set_description(caller, dictionary.id(name).await?, Some(text.into()), None)
            .await?;
    }
    let definitions = DefinitionsInput {
        tags: dictionary.tags().await?,
        terms: terms(),
        rules: dictionary.rules().await?,
    };
    catalog.apply_definitions(caller, definitions, false).await?;
    for (name, display_name, assets) in TEAMS {
        if catalog.named::<Owner>(caller, name).await?.is_none() {
            let (display_name, email) =
                (Some(display_name.into()), Some(format!("{name}@example.com")));
            catalog
                .create_owner(
                    caller,
                    CreateOwnerInput {
                        name: name.into(),
                        kind: OwnerKind::Team,
                        display_name,
                        email,
                    },
                )
                .await?;
        }
        dictionary.attach::<Owner>(name, assets).await?;
    }
    for (name, assets) in TAGGED {
        dictionary.attach::<Tag>(name, assets).await?;
    }
    for (name, assets) in DEFINED {
        dictionary.attach::<Term>(name, assets).await?;
    }
    Ok(())
}

fn terms() -> Vec<CreateTermInput> {
    let term = |name: &str, definition: &str, synonyms: &[&str]| CreateTermInput {
        name: name.into(),
        definition: Some(definition.into()),
        category: Some("Sales".into()),
        synonyms: Some(synonyms.iter().map(ToString::to_string).collect()),
        status: Some(TermStatus::Approved),
        owner_id: None,
    };
    vec![
        term(
            "Revenue",
            "The amount of paid orders, after discounts.",
            &["GMV", "turnover", "销售额"],
        ),
        term("Paid order", "An order that was paid for and not cancelled.", &["有效订单"]),
    ]
}

impl Dictionary<'_> {
    async fn id(&self, name: &str) -> Result<AssetId> {
        let query = NameQuery { name: name.into(), kind: None, source: None };
        let asset = self.catalog.find(self.caller, &[query]).await?.remove(0)?;
        Ok(asset.with_context(|| format!("the demo has no `{name}`"))?.id)
    }

    async fn attach<L: Label>(&self, label: &str, assets: &[&str]) -> Result<()> {
        let label = self
            .catalog
            .named::<L>(self.caller, label)
            .await?
            .context("a label of the demo is missing")?;
        for asset in assets {
            self.catalog.attach::<L>(self.caller, self.id(asset).await?, &[label.id()]).await?;
        }
        Ok(())
    }

    async fn tags(&self) -> Result<Vec<CreateTagInput>> {
        let name = "Sensitivity".to_owned();
        let sensitivity = match self.catalog.named::<Classification>(self.caller, &name).await? {
            Some(made) => made,
            None => {
                let description = Some("Who may see the data".into());
                self.catalog
                    .create_classification(
                        self.caller,
                        CreateClassificationInput { name, description, is_exclusive: true },
                    )
                    .await?
            }
        };
        let tag = |name: &str, color: &str, description: &str| CreateTagInput {
            name: name.into(),
            color: Some(color.into()),
            description: Some(description.into()),
            classification_id: Some(sensitivity.id),
            ..Default::default()
        };
        Ok(vec![
            tag("public", "#2f9e44", "May be shown to anyone"),
            tag("internal", "#f08c00", "For staff only"),
            CreateTagInput {
                mask: Some(Mask::Whole),
                propagates: true,
                ..tag("PII", "#e03131", "Identifies a person")
            },
            CreateTagInput {
                classification_id: None,
                ..tag("certified", "#1971c2", "Reviewed, and safe to build on")
            },
        ])
    }

    async fn rules(&self) -> Result<Vec<CreateQualityRuleInput>> {
        use Severity::{Critical, Warning};
        let not_null = || Check::NotNull(Tolerance::default());
        let statuses = Check::Enum(Enum {
            values: vec!["paid".into(), "cancelled".into()],
            ..Default::default()
        });
        let at_least = |min: i64| Bounds { min: Some(min.into()), ..Default::default() };
        let rules = [
            ("ods.orders", Some("customer_id"), "Every order has a customer", Critical, not_null()),
            ("ods.orders", Some("status"), "Status is known", Warning, statuses),
            (
                "ods.customers",
                Some("email"),
                "E-mail is unique",
                Warning,
                Check::Unique(Tolerance::default()),
            ),
            (
                "dwd.user_orders",
                Some("order_id"),
                "One row for each order",
                Critical,
                Check::Unique(Tolerance::default()),
            ),
            ("dwd.user_orders", Some("customer_id"), "Customer is known", Warning, not_null()),
            (
                "dwd.user_orders",
                Some("amount"),
                "Amount is not negative",
                Critical,
                Check::Range(at_least(0)),
            ),
            ("dwd.user_orders", None, "Enough orders", Warning, Check::Volume(at_least(1000))),
            ("ads.region_revenue", Some("region"), "Region is known", Warning, not_null()),
        ];
        let mut inputs = Vec::new();
        for (table, column, name, severity, check) in rules {
            inputs.push(CreateQualityRuleInput {
                name: name.into(),
                table_id: self.id(table).await?,
                column: column.map(Into::into),
                severity,
                check,
                description: None,
                row_filter: None,
                schedule: None,
                is_enabled: true,
            });
        }
        Ok(inputs)
    }
}

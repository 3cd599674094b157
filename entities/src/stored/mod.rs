//! The shapes in which values are kept as JSON: in columns, in the change log and in backups.
//!
//! A value's type belongs to the API or to the domain, and may change. Its shape belongs to the
//! record, and is spelled out again here, so that such a change fails to compile instead of making
//! stored rows unreadable.
//!
//! A released shape may gain a field that has a default, or a variant. Any other change needs a new
//! version of it, with a migration that rewrites the rows.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Serialize, de::DeserializeOwned};

/// A value that can be kept in a [`Json`](crate::Json) column.
pub trait Stored: Sized {
    type Shape: Serialize + DeserializeOwned;

    fn to_shape(&self) -> Self::Shape;
    fn from_shape(shape: Self::Shape) -> Self;
}

/// For scalars, and for types whose JSON serves nothing but the record.
macro_rules! own_shapes {
    ($($name:ty),+ $(,)?) => {$(
        impl crate::Stored for $name {
            type Shape = Self;

            fn to_shape(&self) -> Self {
                self.clone()
            }

            fn from_shape(shape: Self) -> Self {
                shape
            }
        }
    )+};
}

/// Gives each struct the shape that is written after its name.
macro_rules! struct_shapes {
    ($($(#[$meta:meta])* $name:ident { $($(#[$tag:meta])* $field:ident: $ty:ty,)* })+) => {$(
        const _: () = {
            use crate::Stored;

            #[derive(serde::Serialize, serde::Deserialize)]
            $(#[$meta])*
            pub struct Shape {
                $($(#[$tag])* $field: <$ty as Stored>::Shape,)*
            }

            impl Stored for $name {
                type Shape = Shape;

                fn to_shape(&self) -> Shape {
                    Shape { $($field: <$ty>::to_shape(&self.$field),)* }
                }

                fn from_shape(shape: Shape) -> Self {
                    Self { $($field: <$ty>::from_shape(shape.$field),)* }
                }
            }
        };
    )+};
}

/// The same for an enum. A variant's one unnamed field is given a name here, which is not stored.
macro_rules! enum_shape {
    ($(#[$meta:meta])* $name:ident {$(
        $variant:ident $(($only:ident: $of:ty))? $({ $($field:ident: $ty:ty),+ })?,
    )+}) => {
        const _: () = {
            use crate::Stored;

            #[derive(serde::Serialize, serde::Deserialize)]
            $(#[$meta])*
            pub enum Shape {
                $($variant $((<$of as Stored>::Shape))? $({ $($field: <$ty as Stored>::Shape),+ })?,)+
            }

            impl Stored for $name {
                type Shape = Shape;

                fn to_shape(&self) -> Shape {
                    match self {$(
                        Self::$variant $(($only))? $({ $($field),+ })? => Shape::$variant
                            $(($only.to_shape()))? $({ $($field: $field.to_shape()),+ })?,
                    )+}
                }

                fn from_shape(shape: Shape) -> Self {
                    match shape {$(
                        Shape::$variant $(($only))? $({ $($field),+ })? => Self::$variant
                            $((<$of>::from_shape($only)))? $({ $($field: <$ty>::from_shape($field)),+ })?,
                    )+}
                }
            }
        };
    };
}

mod v1;

own_shapes!(bool, i32, i64, u32, u64, usize, f64, String);

impl<T: Stored> Stored for Option<T> {
    type Shape = Option<T::Shape>;

    fn to_shape(&self) -> Self::Shape {
        self.as_ref().map(T::to_shape)
    }

    fn from_shape(shape: Self::Shape) -> Self {
        shape.map(T::from_shape)
    }
}

impl<T: Stored> Stored for Vec<T> {
    type Shape = Vec<T::Shape>;

    fn to_shape(&self) -> Self::Shape {
        self.iter().map(T::to_shape).collect()
    }

    fn from_shape(shape: Self::Shape) -> Self {
        shape.into_iter().map(T::from_shape).collect()
    }
}

impl<T: Stored + Ord> Stored for BTreeSet<T> {
    type Shape = Vec<T::Shape>;

    fn to_shape(&self) -> Self::Shape {
        self.iter().map(T::to_shape).collect()
    }

    fn from_shape(shape: Self::Shape) -> Self {
        shape.into_iter().map(T::from_shape).collect()
    }
}

impl<K: Clone + Ord + Serialize + DeserializeOwned, V: Stored> Stored for BTreeMap<K, V> {
    type Shape = BTreeMap<K, V::Shape>;

    fn to_shape(&self) -> Self::Shape {
        self.iter().map(|(key, value)| (key.clone(), value.to_shape())).collect()
    }

    fn from_shape(shape: Self::Shape) -> Self {
        shape.into_iter().map(|(key, value)| (key, V::from_shape(value))).collect()
    }
}

impl<A: Stored, B: Stored> Stored for (A, B) {
    type Shape = (A::Shape, B::Shape);

    fn to_shape(&self) -> Self::Shape {
        (self.0.to_shape(), self.1.to_shape())
    }

    fn from_shape((a, b): Self::Shape) -> Self {
        (A::from_shape(a), B::from_shape(b))
    }
}

//! Joins the types that hold formulas to the names that experiments choose them by.

/// Declares an enum with a variant for each of some types, and the macro `$with!(value, F => body)`, which runs `body`
/// with `F` as the type that `value` names. So each loop is compiled with its formula inside.
macro_rules! choice {
    (enum $name:ident by $with:ident { $($variant:ident),* $(,)? }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
        #[derive(strum::EnumIter, strum::EnumString, strum::IntoStaticStr, strum::VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name {
            $($variant),*
        }

        macro_rules! $with {
            ($value:expr, $alias:ident => $body:expr) => {
                match $value {
                    $($name::$variant => {
                        type $alias = $variant;
                        $body
                    })*
                }
            };
        }
    };
}

pub(super) use choice;

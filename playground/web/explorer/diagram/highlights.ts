import { createContext } from "react";

/** The id of the box that was looked for by name. */
export const FoundContext = createContext<string | undefined>(undefined);

/** The id of the box whose links stand out: the one that is pointed at, has the focus or was found. */
export const PointedContext = createContext<string | undefined>(undefined);

import { type ReactNode, Suspense } from "react";
import { ErrorBoundary } from "react-error-boundary";

import { t } from "../i18n";
import { Failure, Loading } from "./states";

/** Around code that loads on demand. After an upgrade the old files are gone, and a reload mends it. */
export function Boundary({ resetKey, children }: { resetKey?: string; children: ReactNode }) {
  return (
    <ErrorBoundary
      resetKeys={[resetKey]}
      fallback={
        <Failure
          message={t("Load the page again to get its latest version.")}
          retry={() => location.reload()}
        />
      }
    >
      <Suspense fallback={<Loading />}>{children}</Suspense>
    </ErrorBoundary>
  );
}

package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/policy/audit"
)

// auditKeyVariable holds the key, which a flag would show to every user of the machine.
const auditKeyVariable = "AGENC_AUDIT_KEY"

func auditCommand(term *terminal) *cobra.Command {
	var output format
	verify := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check an exported audit log, offline",
		Long:  "Check an exported audit log, offline. Its signing key is read from " + auditKeyVariable + ". The FILE - is standard input.",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			report, err := verifyExport(args[0], secret.Value(os.Getenv(auditKeyVariable)))
			if err != nil {
				return err
			}
			if !output.isTable() {
				return term.printJSON(report)
			}
			return term.println(describeReport(report))
		},
	}
	output.bind(verify)
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Work with a policy's audit log",
		Args:  cobra.NoArgs, // so that a misspelt "verify" does not exit 0
		RunE:  func(*cobra.Command, []string) error { return usagef("say what to do: agenc audit verify FILE") },
	}
	cmd.AddCommand(verify)
	return cmd
}

func verifyExport(path string, key secret.Value) (report audit.Report, err error) {
	export := os.Stdin
	if path != "-" {
		if export, err = os.Open(path); err != nil {
			return report, err
		}
		defer export.Close()
	}
	report, err = audit.Verify(export, key)
	if err == nil && !report.Authentic && report.Head.Signature != "" {
		err = fmt.Errorf("the audit log is signed, and cannot be checked without its key: set %s", auditKeyVariable)
	}
	return report, err
}

func describeReport(r audit.Report) string {
	kind, signed := "log", "yes, with this key"
	if r.Head.Archive {
		kind = "archive"
	}
	if !r.Authentic {
		signed = "no, so anybody could have rewritten it, hashes and all"
	}
	return fmt.Sprintf("The %s is whole.\nRecords: %d, after %d earlier ones\nLast hash: %s\nSigned: %s",
		kind, r.Records, r.Head.Anchor.Seq, r.Head.Last.Hash, signed)
}

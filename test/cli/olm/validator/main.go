// Checks OLM bundles with the Operator Framework's validators, whose own command exits with 0 on errors.
// It prints a line for each finding, and exits with 1 if any is an error.
package main

import (
	"fmt"
	"os"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/validation"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "Usage: validator BUNDLE-FOLDER")
		os.Exit(2)
	}
	bundle, err := manifests.GetBundleFromDir(os.Args[1])
	if err != nil {
		fmt.Println("Error:", err)
		os.Exit(1)
	}
	validators := append(validation.DefaultBundleValidators,
		validation.ObjectValidator,
		validation.OperatorHubV2Validator,
		validation.StandardCapabilitiesValidator,
		validation.AlphaDeprecatedAPIsValidator,
	)
	code := 0
	for _, result := range validators.Validate(bundle.ObjectsToValidate()...) {
		for _, finding := range append(result.Errors, result.Warnings...) {
			fmt.Println(finding.Error())
		}
		if result.HasError() {
			code = 1
		}
	}
	os.Exit(code)
}
